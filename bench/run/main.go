// Command run measures berth beside OpenTofu, in one run and against one endpoint, and prints a table.
// It needs Linux and the peers: see docs/performance.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"berth/internal/peers"
	"berth/test/drive"
)

const latency = 50 * time.Millisecond

var (
	sizes       = flag.String("services", "1,20,100", "the sizes of the fleet")
	suites      = flag.String("suites", "free,limited,moto,mixed,scale", "what to run: the fleet without and with rate limits, on moto, beside plugin types, and terraform_data at scale")
	peerWrites  = flag.Bool("peer-writes", true, "also time OpenTofu's apply, release and destroy, which take most of an hour")
	parallelism = flag.String("parallelism", "10,30,100", "OpenTofu's values to try; the first is reported as its default, and the fastest as its best")
)

func numbers(list string) (all []int) {
	for text := range strings.SplitSeq(list, ",") {
		n, err := strconv.Atoi(text)
		check(err)
		all = append(all, n)
	}
	return all
}

// failed carries an error up through the deferred clean-ups.
type failed struct{ error }

func check(err error) {
	if err != nil {
		panic(failed{err})
	}
}

func main() {
	flag.Parse()
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintln(os.Stderr, cause)
			os.Exit(1)
		}
	}()
	if !peers.Installed() {
		check(errors.New(peers.SkipReason))
	}
	berth, err := drive.Build()
	check(err)
	fmt.Println("| Setting | Work | Tool | Wall s | CPU s | Peak MB | Calls | Throttled | Floor s | Times berth's |")
	fmt.Println("|---|---|---|--:|--:|--:|--:|--:|--:|--:|")
	wanted := strings.Split(*suites, ",")
	for _, size := range numbers(*sizes) {
		var depths map[string]int
		for _, suite := range []string{"free", "limited", "moto"} {
			if slices.Contains(wanted, suite) {
				if depths == nil && suite != "moto" {
					depths = roundTrips(berth, size)
				}
				fleet(berth, suite, size, depths)
			}
		}
	}
	if slices.Contains(wanted, "mixed") {
		mixed(berth)
	}
	if slices.Contains(wanted, "scale") {
		scale(berth)
	}
}
