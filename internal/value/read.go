package value

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Aliases can make a small text stand for a vast value, so reading has a budget.
const (
	maxDepth    = 64
	maxExpanded = 4 << 20
	nodeCost    = 8
)

// Reader turns nodes into values.
type Reader struct {
	// Patch reads a merge patch: any key may be null or missing, and no Check is run.
	Patch bool
	// Unknown collects the keys that the shape does not name. They are kept.
	Unknown []*Problem
	// Length is that of the text, for a caller whose texts may be larger than the budget without any alias.
	Length int
	spent  int
}

// Read returns a node's value, or a *Problem. field is the node's name in messages.
func (r *Reader) Read(node *yaml.Node, shape Shape, field string) (any, error) {
	return r.read(node, shape, field, 0)
}

func (r *Reader) read(node *yaml.Node, shape Shape, field string, depth int) (any, error) {
	line := node.Line
	node, err := r.enter(node, depth)
	var result any
	if err == nil {
		result, err = r.convert(node, shape, field, depth)
	}
	if _, located := errors.AsType[*Problem](err); located {
		return nil, err
	}
	if err == nil && shape.Check != nil && !r.Patch {
		err = shape.Check(result)
	}
	if blamed, ok := errors.AsType[*Problem](err); ok {
		return nil, &Problem{join(field, blamed.Field), lineOf(node, blamed.Field), blamed.Err}
	} else if err != nil {
		return nil, &Problem{field, line, err}
	}
	return result, nil
}

// enter follows an alias, and charges the budget.
func (r *Reader) enter(node *yaml.Node, depth int) (*yaml.Node, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	budget := max(maxExpanded, nodeCost*r.Length)
	if r.spent += nodeCost + len(node.Value); r.spent > budget {
		return nil, fmt.Errorf("it expands to more than %d MiB", budget>>20)
	}
	if depth > maxDepth {
		return nil, fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	return node, nil
}

func (r *Reader) convert(node *yaml.Node, shape Shape, field string, depth int) (any, error) {
	switch {
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		return nil, errors.New("YAML drops a word that begins with !; quote the value")
	case node.Kind == yaml.MappingNode && (shape.Type == Object || shape.Type == Free):
		return r.object(node, shape, field, depth)
	case node.Kind == yaml.SequenceNode && (shape.Type == List || shape.Type == Free):
		return r.list(node, shape, field, depth)
	case node.Kind == yaml.ScalarNode && shape.Type != List && shape.Type != Object:
		return scalar(node, shape.Type)
	}
	return nil, errors.New("must be " + map[Type]string{Text: "text (quote it)", Bool: "true or false", Number: "a number", List: "a list, like [a, b]", Object: "a mapping of keys to values"}[shape.Type])
}

func (r *Reader) list(node *yaml.Node, shape Shape, field string, depth int) (_ any, err error) {
	each, _ := shape.of("")
	items := make([]any, len(node.Content))
	for i, item := range node.Content {
		if items[i], err = r.read(item, each, fmt.Sprintf("%s[%d]", field, i), depth+1); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (r *Reader) object(node *yaml.Node, shape Shape, field string, depth int) (any, error) {
	pairs, err := r.pairs(node, field, depth)
	if err != nil {
		return nil, err
	}
	object := make(Map, len(pairs))
	for _, p := range pairs {
		inner, known := shape.of(p.key)
		if !known {
			r.Unknown = append(r.Unknown, &Problem{join(field, p.key), p.line, errors.New("is not a key that this coffer knows")})
		}
		_, named := shape.Fields[p.key]
		if p.value.ShortTag() == "!!null" && (named || r.Patch) {
			if inner.Folder && p.value.Value == "~" {
				return nil, &Problem{join(field, p.key), p.line, errors.New("a bare ~ means nothing in YAML; write ${HOME} or null")}
			}
			object[p.key] = nil
		} else if object[p.key], err = r.read(p.value, inner, join(field, p.key), depth+1); err != nil {
			return nil, err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(shape.Fields)) {
		if shape.Fields[key].Required && !r.Patch && (object[key] == nil || object[key] == "") {
			return nil, &Problem{join(field, key), lineOf(node, key), errors.New("is required")}
		}
	}
	return object, nil
}

type pair struct {
	key   string
	line  int
	value *yaml.Node
}

// pairs lists a mapping's keys as text, with those of "<<" merged in behind its own.
func (r *Reader) pairs(node *yaml.Node, field string, depth int) ([]pair, error) {
	var own, inherited []pair
	lines := map[string]int{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, err := r.enter(node.Content[i], depth)
		if err != nil {
			return nil, err
		}
		if key.ShortTag() == "!!merge" {
			merged, err := r.mergedPairs(node.Content[i+1], field, depth+1)
			if inherited = append(inherited, merged...); err != nil {
				return nil, err
			}
			continue
		}
		if key.Kind != yaml.ScalarNode {
			return nil, &Problem{field, key.Line, errors.New("a key must be text; quote a value that begins with {")}
		}
		if first, repeated := lines[key.Value]; repeated {
			return nil, &Problem{join(field, key.Value), key.Line, fmt.Errorf("is already given in line %d", first)}
		}
		lines[key.Value] = key.Line
		own = append(own, pair{key.Value, key.Line, node.Content[i+1]})
	}
	for _, p := range inherited {
		if _, overridden := lines[p.key]; !overridden {
			own, lines[p.key] = append(own, p), p.line
		}
	}
	return own, nil
}

func (r *Reader) mergedPairs(source *yaml.Node, field string, depth int) (all []pair, err error) {
	if source, err = r.enter(source, depth); err != nil {
		return nil, err
	}
	switch source.Kind {
	case yaml.MappingNode:
		return r.pairs(source, field, depth)
	case yaml.SequenceNode:
		for _, item := range source.Content {
			merged, err := r.mergedPairs(item, field, depth+1)
			if all = append(all, merged...); err != nil {
				return nil, err
			}
		}
		return all, nil
	}
	return nil, &Problem{join(field, "<<"), source.Line, errors.New("must be a mapping")}
}

// scalar reads the text as it was typed, never the library's idea of its value.
func scalar(node *yaml.Node, want Type) (any, error) {
	text, tag := node.Value, node.ShortTag()
	switch want {
	case Text:
		if tag == "!!null" && text != "" {
			return nil, fmt.Errorf("%s means nothing in YAML; for the text, write %q", text, text)
		}
		return text, nil
	case Bool:
		if truth, ok := map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}[strings.ToLower(text)]; ok {
			return truth, nil
		}
		return nil, errors.New("must be true or false")
	case Number:
		for text = strings.TrimPrefix(text, "+"); len(text) > 1 && text[0] == '0' && text[1] != '.'; {
			text = text[1:]
		}
		if !isNumber(text) {
			return nil, errors.New("must be a number")
		}
		return json.Number(text), nil
	}
	switch {
	case tag == "!!null":
		return nil, nil
	case tag == "!!bool":
		return strings.EqualFold(text, "true"), nil
	case (tag == "!!int" || tag == "!!float") && isNumber(text):
		return json.Number(text), nil
	}
	return text, nil // dates, 012 and 0x1F among them
}

func isNumber(text string) bool {
	return text != "" && strings.Trim(text, "0123456789+-.eE") == "" && json.Valid([]byte(text))
}

// join names a key of field. A long key is cut, as its name is copied for everything under it.
func join(field, key string) string {
	return strings.TrimPrefix(fmt.Sprintf("%s.%.64s", field, key), ".")
}

// lineOf returns the line of a mapping's key, or else of the mapping.
func lineOf(node *yaml.Node, key string) int {
	for i := 0; i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return node.Content[i].Line
		}
	}
	return node.Line
}

// Field returns the text of a mapping's key, or nothing.
func Field(node *yaml.Node, key string) string {
	pairs, _ := new(Reader).pairs(node, "", 0)
	for _, p := range pairs {
		if p.key == key && node.Kind == yaml.MappingNode {
			return p.value.Value
		}
	}
	return ""
}
