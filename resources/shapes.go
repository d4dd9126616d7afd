package resources

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/coffer-sync/coffer/credentials"
	"github.com/coffer-sync/coffer/internal/livetree"
	"github.com/coffer-sync/coffer/internal/names"
	"github.com/coffer-sync/coffer/internal/value"
)

// refSuffix ends the keys of a channel or a setting whose value names a credential.
const refSuffix = "_ref"

type fields = map[string]value.Shape

var (
	text          = value.Shape{Type: value.Text}
	boolean       = value.Shape{Type: value.Bool}
	textList      = value.Shape{Type: value.List, Each: &text}
	credentialRef = value.Shape{Type: value.Text, Check: textCheck(checkCredentialRef)}
	seconds       = value.Shape{Type: value.Number, Check: checkSeconds}
)

var serverShape = object(fields{
	"transport": {Type: value.Object, Required: true, Check: checkTransport, Fields: fields{
		"type":            required(oneOf(Stdio, HTTP)),
		"command":         text,
		"args":            textList,
		"cwd":             {Type: value.Text, Folder: true},
		"env":             {Type: value.Object, Each: &text, Check: keysCheck(isVariable, "variable")},
		"url":             {Type: value.Text, Check: textCheck(checkURL)},
		"headers":         {Type: value.Object, Each: &value.Shape{Type: value.Text, Check: textCheck(checkHeaderValue)}, Check: keysCheck(httpguts.ValidHeaderFieldName, "header")},
		"credential_refs": {Type: value.Object, Each: &credentialRef, Check: keysCheck(httpguts.ValidHeaderFieldName, "variable or header")},
	}},
	"spawn_timeout_seconds":   seconds,
	"request_timeout_seconds": seconds,
})

var skillShape = object(fields{"skill_md_name": text, "skill_md_description": text})

var agentShape = object(fields{
	"type":                  required(oneOf(AgentTypes()...)),
	"config_dir":            {Type: value.Text, Check: textCheck(checkAbsolute)},
	"follow_all_skills":     boolean,
	"skill_exclusions":      textList,
	"disable_native_memory": boolean,
})

var channelShape = value.Shape{Type: value.Object, Fields: fields{"channel_type": required(text), "default_agent": text}, EachBy: refOrFree}

var linkShape = object(fields{
	"path":   {Type: value.Text, Required: true, Check: textCheck(checkAbsolute)},
	"target": {Type: value.Text, Required: true, Check: textCheck(checkVaultPath)},
})

func object(known fields) value.Shape { return value.Shape{Type: value.Object, Fields: known} }

func required(shape value.Shape) value.Shape {
	shape.Required = true
	return shape
}

func refOrFree(key string) value.Shape {
	if strings.HasSuffix(key, refSuffix) {
		return value.Shape{Check: func(v any) error {
			if ref, isText := v.(string); isText || v == nil {
				return checkOptionalRef(ref)
			}
			return errors.New("must be a credential ref; quote it")
		}}
	}
	return value.Shape{}
}

func checkOptionalRef(ref string) error {
	if ref == "" {
		return nil
	}
	return checkCredentialRef(ref)
}

func checkCredentialRef(ref string) error {
	if err := credentials.CheckRef(ref); err != nil {
		return errors.New(err.Error()) // the place in the document is the better hint
	}
	return nil
}

func oneOf[T ~string](allowed ...T) value.Shape {
	return value.Shape{Type: value.Text, Check: textCheck(func(text string) error {
		if slices.Contains(allowed, T(text)) {
			return nil
		}
		return fmt.Errorf("must be one of %s, not %q", strings.ReplaceAll(strings.Trim(fmt.Sprint(allowed), "[]"), " ", ", "), text)
	})}
}

func textCheck(check func(string) error) func(any) error {
	return func(v any) error { return check(v.(string)) }
}

func keysCheck(valid func(string) bool, what string) func(any) error {
	return func(v any) error {
		for _, key := range slices.Sorted(maps.Keys(v.(value.Map))) {
			if !valid(key) {
				return value.At(key, "is not the name of a %s", what)
			}
		}
		return nil
	}
}

func isVariable(name string) bool { return name != "" && !strings.ContainsAny(name, "=\x00\n ") }

func checkTransport(v any) error {
	transport := v.(value.Map)
	needed, foreign := "command", []string{"url", "headers"}
	if transport["type"] == HTTP {
		needed, foreign = "url", []string{"command", "args", "env", "cwd"}
	}
	if text, _ := transport[needed].(string); strings.TrimSpace(text) == "" {
		return value.At(needed, "is required for a %s transport", transport["type"])
	}
	for _, key := range foreign {
		if encoded, _ := json.Marshal(transport[key]); !slices.Contains([]string{"null", `""`, "[]", "{}"}, string(encoded)) {
			return value.At(key, "does not belong in a %s transport", transport["type"])
		}
	}
	return nil
}

func checkURL(text string) error {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return errors.New("must be an http:// or https:// address")
	}
	return nil
}

func checkHeaderValue(text string) error {
	if !httpguts.ValidHeaderFieldValue(text) {
		return errors.New("must be one line")
	}
	return nil
}

func checkSeconds(v any) error {
	if n, err := v.(json.Number).Float64(); err != nil || n <= 0 || n > 24*60*60 {
		return errors.New("must be more than 0 seconds, and at most 86400")
	}
	return nil
}

// checkAbsolute accepts any system's absolute path, as the document may be meant for another.
func checkAbsolute(text string) error {
	hasDrive := len(text) > 2 && text[1] == ':'
	if hasDrive || strings.HasPrefix(text, "/") || strings.HasPrefix(text, "~/") || strings.HasPrefix(text, homeToken) {
		return nil
	}
	return errors.New("must be an absolute path, or begin with " + homeToken)
}

func checkVaultPath(text string) error {
	tree, inside, _ := strings.Cut(text, "/")
	if _, safe := livetree.CheckPath(inside); !safe || path.Clean(text) != text || !slices.Contains(names.Trees(), tree) {
		return errors.New("must be a path under knowledge/, memory/ or skills/")
	}
	return nil
}
