package names

import (
	"strings"
	"testing"
)

func TestNameMustFitEveryWorkspace(t *testing.T) {
	for name, want := range map[string]bool{
		"a.B_c-1": true, strings.Repeat("a", 64): true, strings.Repeat("a", 65): false,
		"": false, ".": false, "..": false, ".GIT": false, "a/b": false, "é": false,
	} {
		if err := Check(name); (err == nil) != want {
			t.Errorf("%q gives %v", name, err)
		}
	}
}

func TestTameGivesTheNearestName(t *testing.T) {
	if got := Tame(".My server / v2"); got != "My-server-v2" {
		t.Errorf("got %q", got)
	}
}
