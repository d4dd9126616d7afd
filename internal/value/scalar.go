package value

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"
)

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
