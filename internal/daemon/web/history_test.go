package web_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/coffer-sync/coffer/engine"
)

func (m machine) wantFile(path, want string) {
	m.t.Helper()
	if got, err := os.ReadFile(filepath.Join(m.Dir(), path)); string(got) != want {
		m.t.Fatalf("%s holds %q, want %q (%v)", path, got, want, err)
	}
}

// lastCommit returns a selector for the newest entry of the log.
func (m machine) lastCommit() string {
	log, err := m.Log(m.t.Context(), engine.LogFilter{Limit: 1})
	check(m.t, err)
	return "[data-commit='" + log[0].Commit + "']"
}

// agreeTo confirms a restore, and waits until the page has its result.
func (b *tab) agreeTo(button string) {
	b.t.Helper()
	b.click(button)
	eval[bool](b, `import("/assets/parts/toast.js").then(toast => toast.say("")).then(() => true)`)
	b.click("#dialog-agree")
	b.sees("#toast", "Restored 1 file")
	b.await(`!document.querySelector("#log [aria-disabled]")`)
}

func TestHistoryBringsVersionsBack(t *testing.T) {
	const plan, markup = "knowledge/plan.md", "knowledge/<img src=x>.md"
	here, other := newPair(t, "desktop")
	here.write(plan, "first\n")
	here.write(markup, "gone\n")
	here.sync()
	first := here.lastCommit()
	other.sync()
	other.write(plan, "lost\n")
	check(t, os.Remove(filepath.Join(other.Dir(), markup)))
	other.sync()
	here.write(plan, "kept\n")
	here.sync()

	b := open(t, here.Vault, "/settings")
	b.click("#findings a[href='/history']")
	b.sees("#conflicts", "over the version of desktop")
	b.sees("#log", markup)
	b.await(`!document.querySelector("main img")`)

	b.click("#conflicts button")
	b.click("#dialog-cancel")
	b.await(`!document.querySelector("#dialog form")`)
	here.wantFile(plan, "kept\n")
	b.agreeTo("#conflicts button")
	here.wantFile(plan, "lost\n")

	b.agreeTo(first + " [aria-label='Restore: " + plan + "']")
	here.wantFile(plan, "first\n")
	b.agreeTo(here.lastCommit() + " [aria-label^=Undo]")
	here.wantFile(plan, "lost\n")

	b.click("#log-deleted")
	b.agreeTo("[aria-label^='Bring back']")
	b.sees("#log", "Nothing deleted is still gone")
	other.sync()
	other.wantFile(markup, "gone\n")

	b.fill("#log-path", "elsewhere"+kb.Enter)
	b.sees("#log-error", "not in the vault")
}
