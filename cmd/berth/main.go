// Command berth runs Terraform configurations for Amazon ECS.
package main

import (
	"os"

	"berth/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
