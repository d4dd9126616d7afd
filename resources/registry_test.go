package resources

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/sqlite"
)

const (
	serverHead = "kind: mcp_server\nname: db\n"
	server     = serverHead + "config:\n  transport:\n    type: stdio\n    command: db\n"
)

var serverRef = Ref{MCPServer, "db"}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newRegistry(t *testing.T) Registry {
	db := must(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "db"), Schema))
	t.Cleanup(func() { db.Close() })
	return Registry{DB: db, Machine: "A", Home: "/home/al", Gate: func(Resource) error { return nil }}
}

func apply(t *testing.T, r Registry, source string) (changed bool, err error) {
	documents, _, err := Parse([]byte(source))
	if err != nil {
		return false, err
	}
	return r.Put(t.Context(), documents[0])
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

func TestInvalidDocumentNamesItsFieldAndLine(t *testing.T) {
	for source, want := range map[string]string{
		server + "    args: -y\n":                        "line 7: config.transport.args: must be a list",
		server + "    cwd: ~\n":                          "line 7: config.transport.cwd: a bare ~",
		server + "    url: https://example.com\n":        "line 7: config.transport.url: does not belong",
		server + "    env: {A: null}\n":                  "line 7: config.transport.env.A: null means nothing",
		serverHead:                                       "config.transport: is required",
		"kind: memory\nname: ..":                         "line 2: name:",
		"kind: server\nname: a":                          "line 1: kind:",
		server + "#" + strings.Repeat("x", 1<<20) + "\n": "larger than 1 MiB",
	} {
		_, _, err := Parse([]byte(source))
		wantError(t, err, want)
	}
}

func TestEachKindTakesOnlyItsAxes(t *testing.T) {
	for kind, want := range map[Kind][2]bool{
		MCPServer: {true, true}, Skill: {true, true}, Agent: {true, false}, Channel: {true, false}, Link: {true, false}, KnowledgeBase: {}, Memory: {},
	} {
		got := [2]bool{checkScope(kind, Config{"A": "*"}) == nil, checkScope(kind, Config{"A": []any{"codex"}}) == nil}
		if got != want {
			t.Errorf("%s takes machines and agents: %v, want %v", kind, got, want)
		}
	}
}

func TestHomeIsReplacedOnlyAtAPathBoundary(t *testing.T) {
	for _, c := range [][3]string{
		{"args", "/home/al", "${HOME}"},
		{"args", "--dir=/home/al/x", "--dir=${HOME}/x"},
		{"args", "/home/alice/x", "/home/alice/x"},
		{"args", "/mnt/home/al/x", "/mnt/home/al/x"},
		{"args", "host:/home/al/x", "host:/home/al/x"},
		{"args", "PATH=/bin:/home/al/bin", "PATH=/bin:${HOME}/bin"},
		{"PYTHONPATH", "/home/al:/home/alice:/home/al/x", "${HOME}:/home/alice:${HOME}/x"},
		{"cwd", "~", "${HOME}"},
		{"command", "~/bin/x", "${HOME}/bin/x"},
		{"command", "~bob/x", "~bob/x"},
	} {
		if got := portable(Config{c[0]: c[1]}, "/home/al/")[c[0]]; got != c[2] {
			t.Errorf("%s: %s became %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestApplyingWhatWasShownChangesNothing(t *testing.T) {
	r := newRegistry(t)
	must(apply(t, r, server+"    args: ['sqlite://${HOME}/a.db']\n"))
	shared := must(r.Get(t.Context(), serverRef)).Shared()
	must(r.SetOverride(t.Context(), shared, []byte(`{transport: {command: /home/al/db, env: {U: 'file://${HOME}'}}}`)))
	shown := must(r.Get(t.Context(), serverRef))
	want := Transport{Type: Stdio, Command: "/home/al/db", Args: []string{"sqlite:///home/al/a.db"}, Env: map[string]string{"U": "file:///home/al"}}
	if got := shown.Config.Server().Transport; !reflect.DeepEqual(got, want) {
		t.Errorf("shown as %+v", got)
	}
	if must(apply(t, r, string(must(shown.YAML())))) {
		t.Errorf("the shared config became %v", must(r.Get(t.Context(), serverRef)).SharedConfig)
	}
}

func TestPatchThatIsNoMappingOrBreaksTheConfigIsRefused(t *testing.T) {
	r := newRegistry(t)
	must(apply(t, r, server))
	shared := must(r.Get(t.Context(), serverRef)).Shared()
	for _, patch := range []string{`["c","d"]`, `["c"]`, `null`, `"bar"`, `{"transport":{"command":null}}`, `{"config":{"a":1}}`} {
		if _, err := r.SetOverride(t.Context(), shared, []byte(patch)); !fault.Is(err, fault.ConfigInvalid) {
			t.Errorf("%s gives %v", patch, err)
		}
	}
}

func TestSecretIsRefusedWhereverItStands(t *testing.T) {
	r := newRegistry(t)
	token := "ghp_" + strings.Repeat("a1", 18)
	for _, source := range []string{
		server + "    env: {TOKEN: " + token + "}",
		server + "    args: [--token, " + token + "]",
		server + "    envs: {TOKEN: " + token + "}",
		server + "  env: {TOKEN: " + token + "}",
		server + "env: {TOKEN: " + token + "}",
		server + "description: use " + token,
		"kind: channel\nname: c\nconfig: {channel_type: mail, password: 12345678}",
	} {
		_, err := apply(t, r, source)
		wantError(t, err, "looks like a secret")
	}
	if _, err := apply(t, r, server+"    credential_refs: {TOKEN: db/token}\ndescription: 'Bearer authentication; token: see wiki'"); err != nil {
		t.Error(err)
	}
}

func TestIncomingDocumentIsJudgedAlone(t *testing.T) {
	r := newRegistry(t)
	for content, want := range map[string]string{"a: [": "line 1", server + "x: &x [*x]": "nested", "kind: memory\nname: db": "holds memory:db"} {
		wantError(t, r.Admit(t.Context(), serverRef.Path(), []byte(content)), want)
	}
	for path, content := range map[string]string{serverRef.Path(): server, "resources/future/x.yaml": "a: [", "state/future/x.yaml": "a: ["} {
		if err := r.Admit(t.Context(), path, []byte(content)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}
