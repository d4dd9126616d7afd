package testenv

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var _ T = testscript.T(nil)

type outcome struct{ skipped, failed bool }

func (o *outcome) Skip(...any)  { o.skipped = true }
func (o *outcome) Fatal(...any) { o.failed = true }

func TestWhatIsMissingSkipsExceptInCI(t *testing.T) {
	for ci, want := range map[string]outcome{"": {skipped: true}, "true": {failed: true}} {
		t.Setenv("CI", ci)
		var program, data outcome
		Require(&program, "no-such-program")
		Shared(&data, "no/such/file")
		if program != want || data != want {
			t.Errorf("CI=%q: program %+v, data %+v, want %+v", ci, program, data, want)
		}
	}
}

func TestSSHLoginHasItsOwnHome(t *testing.T) {
	Require(t, "sshd")
	server, err := StartSSH()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	out, err := exec.Command("sh", "-c", server.Command()+" -o BatchMode=yes "+server.URL("")+" 'echo $HOME'").CombinedOutput()
	if got := strings.TrimSpace(string(out)); err != nil || got != server.dir {
		t.Errorf("HOME = %q, %v; want %q", got, err, server.dir)
	}
}
