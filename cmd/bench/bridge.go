package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// bridgedNotes leaves room for their folders within an account's 10,000 items.
const bridgedNotes = 5000

// bridge times whole clients against a server on loopback that has no rate limit.
func (b *bench) bridge(dir string) error {
	notes, results := min(b.notes, bridgedNotes), samples{}
	for round := range b.rounds {
		s := &site{tool: cofferTool(b.coffer), label: "coffer", dir: filepath.Join(dir, fmt.Sprint(round))}
		if err := b.bridgeRound(s, notes, results); err != nil {
			return err
		}
	}
	b.row("bridge of %d notes\ttime\tpeak memory", notes)
	for _, name := range []string{"upload", "download", "idle run", "sending one edit", "receiving one edit"} {
		b.row("%s\t%v\t%d MB", name, results.of(name, "coffer"), results.of(name, "coffer").peak>>20)
	}
	return nil
}

func (b *bench) bridgeRound(s *site, notes int, results samples) error {
	if err := generate(s.notes("a"), notes); err != nil {
		return err
	}
	token, err := b.command(s, "server", "bridge", "token", "create").Output()
	if err != nil {
		return err
	}
	address, stop, err := b.serve(s)
	if err != nil {
		return err
	}
	defer stop()
	timed := func(name, machine string, args ...string) error {
		return results.take(name, []*site{s}, func(*site) error {
			cmd := b.command(s, machine, append([]string{"bridge"}, args...)...)
			cmd.Stdin = strings.NewReader(string(token))
			if output, err := cmd.CombinedOutput(); err != nil {
				return fmt.Errorf("%w\n%s", err, output)
			}
			s.peak = peakMemory(cmd.ProcessState)
			return nil
		})
	}
	err = errors.Join(timed("upload", "a", "connect", address, "--yes"), timed("download", "b", "connect", address, "--yes"))
	for run := 0; err == nil && run < max(b.runs/b.rounds, 1); run++ {
		err = errors.Join(timed("idle run", "a", "sync"), s.edit(run%notes), timed("sending one edit", "a", "sync"), timed("receiving one edit", "b", "sync"))
	}
	for note := 0; err == nil && note < notes; note++ {
		if !s.arrived(note) {
			err = fmt.Errorf("note %d did not arrive", note)
		}
	}
	return err
}

func (b *bench) command(s *site, machine string, args ...string) *exec.Cmd {
	cmd := exec.Command(b.coffer, args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.home(machine)}
	return cmd
}

func (b *bench) serve(s *site) (address string, stop func(), err error) {
	server := b.command(s, "server", "bridge", "serve", "--listen", "127.0.0.1:0", "--rate", "0")
	output, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return "", nil, err
	}
	stop = func() {
		_ = server.Process.Signal(os.Kill) // it may have ended by itself
		_ = server.Wait()
	}
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		stop()
		return "", nil, fmt.Errorf("the server did not start: %w", err)
	}
	return strings.TrimSpace(strings.TrimPrefix(line, "Listening on ")), stop, nil
}
