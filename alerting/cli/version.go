package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// program is what a runner is called.
const program = "tocsin"

// version returns the main module's, which the go command takes from a tag or a commit.
func version() string {
	const unknown = "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(build.Main.Version, unknown)
	}
	return unknown
}

func fullVersion() string {
	return fmt.Sprintf("%s %s %s/%s", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
