package gitcmd

import (
	"regexp"
	"sync"
)

// lazyPattern compiles on first use. Most runs need few of them, and every command would wait for all.
type lazyPattern = func() *regexp.Regexp

func lazily(expression string) lazyPattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
