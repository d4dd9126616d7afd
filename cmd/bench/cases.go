package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const (
	publishCase = "first publish"
	joinCase    = "join"
	idleCase    = "idle run"
	editCase    = "one edit, A to B"
)

var cases = []string{publishCase, joinCase, idleCase, editCase}

type sample struct{ name, tool string }

type bench struct {
	settings
	tools []tool
	times map[sample][]time.Duration
}

// round publishes and joins a fresh vault with each tool. The last one goes on to the short cases.
func (b *bench) round(dir string, last bool) error {
	var sites []site
	for _, t := range b.tools {
		s := site{tool: t, dir: filepath.Join(dir, t.name)}
		if err := generate(s.notes("a"), b.notes); err != nil {
			return err
		}
		if err := s.run("a", t.prepare(s)); err != nil {
			return err
		}
		sites = append(sites, s)
	}
	if err := b.alternate(publishCase, sites, func(s site) error { return s.run("a", s.publish(s)) }); err != nil {
		return err
	}
	if err := b.alternate(joinCase, sites, func(s site) error { return s.run("b", s.join(s)) }); err != nil || !last {
		return err
	}
	return b.shortCases(sites)
}

func (b *bench) shortCases(sites []site) error {
	// Both tools rehash files that are as new as their last look, so let that pass first.
	time.Sleep(2 * time.Second)
	for _, s := range sites {
		for range 2 {
			if err := s.syncBoth(); err != nil {
				return err
			}
		}
	}
	for range b.runs {
		if err := b.alternate(idleCase, sites, func(s site) error { return s.run("a", s.sync(s, "a")) }); err != nil {
			return err
		}
	}
	for i := range b.runs {
		if err := b.alternate(editCase, sites, func(s site) error { return s.editAndCarry(i * 37 % b.notes) }); err != nil {
			return err
		}
	}
	return nil
}

// alternate times each tool in turn, so that both meet the same machine.
func (b *bench) alternate(name string, sites []site, work func(site) error) error {
	for _, s := range sites {
		// One tool must not pay for writing out the other's files.
		if err := exec.Command("sync").Run(); err != nil {
			return err
		}
		began := time.Now()
		if err := work(s); err != nil {
			return fmt.Errorf("%s with %s: %w", name, s.name, err)
		}
		b.times[sample{name, s.name}] = append(b.times[sample{name, s.name}], time.Since(began))
	}
	return nil
}

func (s site) syncBoth() error {
	if err := s.run("a", s.sync(s, "a")); err != nil {
		return err
	}
	return s.run("b", s.sync(s, "b"))
}

func (s site) editAndCarry(note int) error {
	content, err := os.ReadFile(notePath(s.notes("a"), note))
	if err != nil {
		return err
	}
	content = append(content, "One more line.\n"...)
	if err := os.WriteFile(notePath(s.notes("a"), note), content, 0o644); err != nil {
		return err
	}
	if err := s.syncBoth(); err != nil {
		return err
	}
	if arrived, err := os.ReadFile(notePath(s.notes("b"), note)); err != nil || !bytes.Equal(arrived, content) {
		return fmt.Errorf("note %d did not arrive", note)
	}
	return nil
}
