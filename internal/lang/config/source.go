package config

import (
	"path"
	"regexp"
	"strings"
)

// hostedSubdir matches the shorthands in which a subfolder follows the repository after a single slash.
var hostedSubdir = regexp.MustCompile(`^((?:git::)?(?:github\.com|bitbucket\.org)/[^/]+/[^/]+)/(.*)$`)

// IsLocalSource reports whether a module source is a path relative to the calling module.
func IsLocalSource(source string) bool {
	source = strings.ReplaceAll(source, `\`, "/")
	return strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../")
}

// SplitSource separates a module source into its package and its subfolder.
func SplitSource(source string) (pkg, subdir string) {
	address, query, hasQuery := strings.Cut(source, "?")
	start := 0
	if scheme := strings.Index(address, "://"); scheme >= 0 {
		start = scheme + len("://")
	}
	rest, subdir, _ := strings.Cut(address[start:], "//")
	pkg = address[:start] + rest
	if parts := hostedSubdir.FindStringSubmatch(pkg); parts != nil {
		pkg, subdir = parts[1], path.Join(parts[2], subdir)
	}
	if hasQuery {
		pkg += "?" + query
	}
	if subdir != "" {
		subdir = path.Clean(subdir)
	}
	return pkg, subdir
}
