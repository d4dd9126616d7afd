// Command bench times whole coffer processes beside a plain git loop, on a generated vault.
//
//	go run ./cmd/bench -notes 10000
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"
)

type settings struct {
	notes, rounds, runs int
	coffer              string
}

func main() {
	var s settings
	flag.IntVar(&s.notes, "notes", 10_000, "notes in the vault")
	flag.IntVar(&s.rounds, "rounds", 3, "fresh vaults for the first publish and the join")
	flag.IntVar(&s.runs, "runs", 21, "idle and one-edit runs")
	flag.StringVar(&s.coffer, "coffer", "", "the binary to time, instead of building one")
	flag.Parse()
	if err := measure(s, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func measure(s settings, out io.Writer) error {
	dir, err := os.MkdirTemp("", "coffer-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if s.coffer == "" {
		s.coffer = filepath.Join(dir, "coffer")
		build := exec.Command("go", "build", "-o", s.coffer, "github.com/coffer-sync/coffer/cmd/coffer")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if output, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("building coffer: %w\n%s", err, output)
		}
	}
	b := &bench{settings: s, tools: []tool{cofferTool(s.coffer), gitTool()}, times: map[sample][]time.Duration{}}
	for round := range s.rounds {
		if err := b.round(filepath.Join(dir, fmt.Sprint(round)), round == s.rounds-1); err != nil {
			return err
		}
	}
	return b.print(out)
}

func (b *bench) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%d notes, medians\tcoffer\tgit\tcoffer ÷ git\n", b.notes)
	for _, name := range cases {
		ours, git := median(b.times[sample{name, "coffer"}]), median(b.times[sample{name, "git"}])
		fmt.Fprintf(w, "%s\t%v\t%v\t%.2f\n", name, ours.Round(time.Millisecond), git.Round(time.Millisecond), ours.Seconds()/git.Seconds())
	}
	return w.Flush()
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
