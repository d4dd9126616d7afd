package bridge_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/coffer-sync/coffer/engine"
)

func (s *site) fill(count int) {
	for _, name := range numbered("knowledge/%03d", count) {
		s.write(name, name)
	}
}

func TestPagesAreImmutableAndSurviveARestart(t *testing.T) {
	p := newSite(t).phone("owner")
	p.fill(505)
	p.page("", 9999).is(200, "entries.#", "500")
	second := p.page("", 499).is(200, "complete", "false", "truncated", "false").at("nextCursor")
	page := p.page(second, 3).is(200, "entries.#.path", `["knowledge/499","knowledge/500","knowledge/501"]`)
	last := p.page(page.at("nextCursor"), 3).is(200, "entries.#", "3", "complete", "true", "nextCursor", "")
	unfinished := p.page("", 500).is(200).at("nextCursor")

	p.write("knowledge/500", "edited")
	p.restart()
	p.page(second, 1).is(200, "@this", page.at("@this"))
	p.page(page.at("nextCursor"), 3).is(200, "@this", last.at("@this"))
	p.page(unfinished, 500).is(200, "vaultId", p.vaultID, "entries.0.revision", sha("knowledge/500"), "complete", "false", "truncated", "true", "reasons", `["files-changed"]`)
	p.page(p.manifest().at("nextCursor"), 500).is(200, "entries.0.revision", sha("edited"), "complete", "true")
}

func TestCursorExpires(t *testing.T) {
	s := newSite(t)
	p := s.phone("owner")
	p.fill(4)
	cursor := p.page("", 1).at("nextCursor")
	s.phone("other").page(cursor, 1).is(409, "code", "snapshot-expired")
	for range 2 {
		p.later(9 * time.Minute)
		cursor = p.page(cursor, 1).is(200).at("nextCursor")
	}
	p.later(10 * time.Minute)
	p.page(cursor, 1).is(409, "code", "snapshot-expired")

	var cursors []string
	for range 9 {
		cursors = append(cursors, p.page("", 1).at("nextCursor"))
	}
	p.page(cursors[0], 1).is(409, "code", "snapshot-expired")
	for _, cursor := range cursors[1:] {
		p.page(cursor, 1).is(200)
	}
}

func TestReplayDoesNotRenewACursor(t *testing.T) {
	p := newSite(t).phone("owner")
	p.fill(3)
	cursor := p.page("", 1).at("nextCursor")
	next := p.page(cursor, 1).is(200).at("nextCursor")
	p.later(9 * time.Minute)
	p.page(cursor, 1).is(200, "nextCursor", next)
	p.later(time.Minute)
	p.page(next, 1).is(409, "code", "snapshot-expired")
}

func TestExternalDeletionLeavesATombstoneForAWhile(t *testing.T) {
	p := newSite(t).phone("owner")
	p.fill(2)
	p.manifest().is(200)
	p.apply(putFile("memory/applied", "", "text")).is(200)
	p.remove("knowledge/000")
	p.remove("memory/applied")
	for range 2 {
		p.manifest().is(200, "entries.#(deleted==true)#.path", `["knowledge/000","memory/applied"]`, "entries.0.revision", sha("knowledge/000"), "complete", "true")
	}
	p.later(91 * 24 * time.Hour)
	p.manifest().is(200, "entries.#.path", `["knowledge/001"]`)
}

func TestFileOutOfSightIsNeitherBuriedNorAbsent(t *testing.T) {
	p := newSite(t).phone("owner")
	p.fill(10)
	whole := func() { p.manifest().is(200, "entries.#", "10", "complete", "true") }
	lacks := func(entries, reason string) {
		t.Helper()
		p.manifest().is(200, "entries.#", entries, "entries.#.deleted", "[]", "complete", "false", "truncated", "true", "reasons", `["`+reason+`"]`)
	}
	whole()

	p.check(os.Rename(p.path("knowledge"), p.path("unmounted")))
	lacks("0", "unreadable-folder")
	p.read(fileAt("knowledge/000", "")).is(200, "results.0.status", "invalid")
	p.apply(putFile("knowledge/new", "", "text")).is(200, "results.0.status", "invalid", "results.0.reason", "knowledge/ is held")
	p.check(os.Rename(p.path("unmounted"), p.path("knowledge")))
	whole()

	p.write("knowledge/.cofferignore", "000")
	lacks("9", "unreadable-file")
	p.remove("knowledge/.cofferignore")
	p.write("knowledge/"+strings.Repeat("d/", 101)+"a", "too deep to be read")
	lacks("10", "unreadable-folder")
	p.remove("knowledge/d")
	whole()

	p.remove("knowledge/000")
	p.link("knowledge/000", "knowledge/001")
	lacks("9", "unreadable-file")

	p.remove("knowledge/000")
	p.write("knowledge/.cofferignore", "000")
	p.manifest().is(200, "entries.0.deleted", "true", "complete", "true")
}

func TestIgnoredFileWithADecomposedNameIsNotBuried(t *testing.T) {
	p := newSite(t).phone("owner")
	p.write("knowledge/e\u0301/cafe\u0301.md", "text")
	p.write("knowledge/\u00f6/cafe\u0301.md", "text")
	p.manifest().is(200, "entries.#", "2")
	p.write("knowledge/.cofferignore", "*.md")
	p.manifest().is(200, "entries", "[]", "reasons", `["unreadable-file"]`)
}

func TestFileOverTheVaultsLimitIsTooLarge(t *testing.T) {
	p := newSite(t).phone("owner")
	_, err := p.vault.Configure(t.Context(), engine.ConfigChange{MaxFileMB: new(1)})
	p.check(err)
	large := strings.Repeat("x", 1<<20+1)
	p.write("knowledge/cafe\u0301", large)
	p.write("knowledge/node_modules/a", large)
	p.write("outside/a", large)
	p.link("knowledge/link", "outside")
	p.manifest().is(200, "entries", "[]", "reasons", `["file-too-large"]`)
	p.read(fileAt("knowledge/caf\u00e9", ""), fileAt("knowledge/node_modules/a", ""), fileAt("knowledge/link/a", "")).
		is(200, "results.#.status", `["too-large","invalid","invalid"]`)
}
