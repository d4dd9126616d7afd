package scope

import (
	"encoding/json"
	"reflect"
	"testing"
)

func parse(t *testing.T, text string) (s Scope) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestWhoIsInScope(t *testing.T) {
	// On machine A: the machine, codex, cursor and an unidentified agent.
	for text, want := range map[string][4]bool{
		`null`:                    {true, true, true, true},
		`{}`:                      {},
		`{"A":"*"}`:               {true, true, true, true},
		`{"B":"*"}`:               {},
		`{"*":["codex"]}`:         {true, true, false, false},
		`{"*":"*","A":["codex"]}`: {true, true, false, false},
		`{"*":"*","A":[]}`:        {},
		`{"*":"*","B":[]}`:        {true, true, true, true},
		`{"A":["unknown"]}`:       {true, false, false, false},
	} {
		s := parse(t, text)
		if got := [4]bool{s.HasMachine("A"), s.HasAgent("A", "codex"), s.HasAgent("A", "cursor"), s.HasAgent("A", "")}; got != want {
			t.Errorf("%s gives %v, want %v", text, got, want)
		}
		if encoded, _ := json.Marshal(s); string(encoded) != text {
			t.Errorf("%s is written as %s", text, encoded)
		}
	}
}

func TestOnlyOnNeedsEveryOtherMachineInactive(t *testing.T) {
	for text, want := range map[string]bool{`null`: false, `{}`: false, `{"A":"*"}`: true, `{"A":"*","B":[]}`: true, `{"A":"*","*":["x"]}`: false} {
		if got := parse(t, text).OnlyOn("A"); got != want {
			t.Errorf("%s gives %v", text, got)
		}
	}
}

func TestSliceMeetsScopeWithAgentsAndTheirPolicy(t *testing.T) {
	row := func(name, scope string) Row { return Row{name, true, parse(t, scope)} }
	fleet := Fleet{
		Agents: []Agent{
			{row("all", `null`), true, nil}, {row("picky", `null`), true, []string{"pdf"}},
			{row("bare", `null`), false, nil}, {row("away", `{"B":"*"}`), true, nil},
		},
		Servers:  []Row{row("db", `{"A":["bare","away"]}`), {Name: "off"}},
		Skills:   []Row{row("pdf", `null`)},
		Channels: []Row{row("chat", `{"B":"*"}`)},
	}
	want := Slice{
		Agents:   []Presence{{"all", true}, {"picky", true}, {"bare", true}, {"away", false}},
		Servers:  []Delivery{{Presence{"db", true}, []string{"bare"}}, {Presence{"off", false}, []string{}}},
		Skills:   []Delivery{{Presence{"pdf", true}, []string{"all"}}},
		Channels: []Presence{{"chat", false}},
	}
	if got := fleet.Slice("A"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
