package entryfile

// Sections returns the front matter of any Markdown file, which may have none, and its body. Both are UTF-8 whose lines end in LF.
func Sections(content []byte) (front, body string, err error) {
	text, err := decode(content)
	if front, body, missing := split(text); missing == nil {
		return front, body, nil
	}
	return "", text, err
}
