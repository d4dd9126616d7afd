package verify

import (
	"slices"
	"strings"
	"testing"
)

const nothing = "(nothing)"

func fragmentOf(parser, mediaType, source, selector string) string {
	parse, _ := parserNamed(parser)
	parsed, err := parse([]byte(source), mediaType)
	if err != nil {
		return nothing
	}
	fragment, err := locate(parsed, selector)
	if err != nil {
		return nothing
	}
	return fragment
}

func wantFragments(t *testing.T, parser, source string, want map[string]string) {
	t.Helper()
	for selector, fragment := range want {
		if got := fragmentOf(parser, "", source, selector); got != fragment {
			t.Errorf("%s in %.40q: got %.80q, want %.80q", selector, source, got, fragment)
		}
	}
}

func TestTextSelectors(t *testing.T) {
	wantFragments(t, "text@1", "\ufeffone\r\nt\x00wo\r三\n\nfive\n", map[string]string{
		"l/1": "one", "l/1-3": "one\ntwo\n三", "l/4": "", "l/5": "five", "l/1-2:2-5": "e\nt", "l/3:0-3": "三",
		"l/6": nothing, "l/0": nothing, "l/01": nothing, "l/+1": nothing, "l/2-2": nothing, "l/3-2": nothing, "l/0-2": nothing, "l/1-6": nothing, "l": nothing, "l/1/1": nothing,
		"l//1": nothing, "": nothing, "h/1": nothing, "l/3:0-2": nothing, "l/1:0-4": nothing, "l/1:2-1": nothing, "l/1:": nothing, "l/%31": nothing,
	})
}

func TestDecoding(t *testing.T) {
	for _, c := range [][3]string{
		{"text/plain; charset=gbk", "\xff\xfe-N", "中"},
		{"text/plain", "\xfe\xffN-", "中"},
		{"text/plain; charset=latin1", "\ufeffé", "é"},
		{`text/plain; CHARSET="ISO-8859-1"`, "\x80\xe9", "€é"},
		{"text/plain; charset=us-ascii", "\x93", "“"},
		{"text/plain; charset=gb2312", "\xd6\xd0", "中"},
		{"text/plain; charset=gb18030", "\xd6\xd0", "中"},
		{"text/plain; charset=big5", "\xa4\xa4", "中"},
		{"text/plain; charset=koi8-r", "\xe9", nothing},
		{"text/plain; charset=utf-8", "\xe9", nothing},
		{"text/plain", "\ufeff\xe9", nothing},
		{"", "e\u0301", "e\u0301"},
	} {
		if got := fragmentOf("text@1", c[0], c[1], "l/1"); got != c[2] {
			t.Errorf("%q as %s: got %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

func TestJSONSelectors(t *testing.T) {
	wantFragments(t, "json@1", "\ufeff"+`{"o": {"b": 1, "10": 2, "a": 3, "2": 4, "b": 5, "02": 6, "4294967295": 7}, "n": [1.0, -0, 1e21, 1E-7, 1e999, true, null],
		"s": ["a\n\u00e9\ud800", "<\u2028\u0001\"\/"], "a/b: %": "x", "~0": "y", "": 1, "e\u0301": 2}`, map[string]string{
		"p/o": `{"2":4,"10":2,"b":5,"a":3,"02":6,"4294967295":7}`, "p/o/b": "5", "p/o/10": "2", "p/n": "[1,0,1e+21,1e-7,null,true,null]",
		"p/s/0": "a\né\ufffd", "p/s": "[\"a\\né\ufffd\",\"<\u2028\\u0001\\\"/\"]", "p/a%2Fb%3A%20%25": "x", "p/~0": "y",
		"p/a%2fb%3A%20%25": nothing, "p/a%2Fb%3A %25": nothing, "p/": nothing, "p/n/7": nothing, "p/n/01": nothing, "p/s/0/0": nothing, "p/e\u0301": nothing, "l/1": nothing,
	})
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for source, want := range map[string]string{` "a" `: "a", "{ }": "{}", nested(128): nested(128), nested(129): nothing, "": nothing, "1 2": nothing, "[1,]": nothing, "\"\xff\"": nothing} {
		wantFragments(t, "json@1", source, map[string]string{"p": want})
	}
}

func TestMarkdownSelectors(t *testing.T) {
	source := "intro\n\n# A #\r\none\r\n\r\n### Deep\ntwo\n\n\n## B {#b}\n## B\nthree\n##\n## C[2]\n# *D*  \t e ## {.x}\nTwo\nlines\n===\nC#\n--\nlast\n\n"
	wantFragments(t, "markdown@1", source, map[string]string{
		"h/A": "# A #\r\none\r\n\r\n### Deep\ntwo\n\n\n## B {#b}\n## B\nthree\n##\n## C[2]", "h/A[1]/Deep": "### Deep\ntwo", "h/A/B": "## B {#b}", "h/A/B[2]": "## B\nthree",
		"h/A/[1]": "##", "h/A/C[2][1]": "## C[2]", "h/*D*%20e": "# *D*  \t e ## {.x}", "h/Two%20lines/C#": "C#\n--\nlast", "b/0": "intro", "b/0/A": "one", "b/0/A/B[2]": "three",
		"h": nothing, "h/Deep": nothing, "h/a": nothing, "h/A/B[3]": nothing, "h/A/B[0]": nothing, "h/A/B[02]": nothing, "h/A/C[2]": nothing, "b/1": nothing, "b/1/A": nothing, "b": nothing, "l/1": nothing,
	})
}

// In each source, ¦ stands before every block but the first.
func TestMarkdownBlocks(t *testing.T) {
	for name, marked := range map[string]string{
		"front matter":          "---\na: 1\n\n# no\n...\n¦text",
		"blank second line":     "---\n\n¦a\n\n¦---",
		"open front matter":     "---\n¦a",
		"fence":                 "a\n¦ ````go\n# no\n\n```\n~~~~\n`````\n¦b",
		"open fence":            "~~~\n\n# no",
		"no fence":              "``` a ` b\nc",
		"no heading":            "#a\n####### b\n    # c",
		"grid table":            "a\n¦+---+---+\n| a | b |\n+===+===+\n¦b",
		"multiline table":       "a\n\n¦-------\nh  i\n--- ---\n1  2\n\n3  4\n-------\n\n¦b",
		"one dash group":        "a\n\n¦-----\n¦b\n\n¦-----",
		"two blank lines":       "--- ---\n¦a\n\n\n¦b\n\n¦-----",
		"html to a marker":      "<!-- a\n\n# no -->\n¦<PRE>\n\n</pre> x\n¦<?a\n\n?>\n¦<!X\n\n>\n¦<![CDATA[\n>\n]]>\n¦b",
		"html to a blank":       "a\n¦<div>x\n# no\n\n¦<my-tag a='1'>\n# no\n\n¦b\n<span>",
		"thematic break":        "a\n¦* * *\n¦___\n¦b",
		"quote":                 "a\n¦> b\nlazy\n> c\n\n¦> d\n¦- e",
		"list":                  "- a\nlazy\n> too\n\n2. b\n\n  more\n  ```\n  x\n  ```\n\n¦c",
		"ends of lists":         "- a\n¦```\n```\n¦- b\n¦<div>\n\n¦- c\n¦***\n¦- d\n¦# H",
		"indented code":         "    a\n\n \tb\n\n¦c\n    d",
		"pipe table":            "a | b\n:-- | --:\n1 | 2\n===\n¦2. x",
		"escaped pipe":          "a \\| b\n|---|\n2. x",
		"simple table":          "a   b\n--- ---\n# 1  2\n\n¦c",
		"items in a paragraph":  "a\n2. b\n*\n¦1. c",
		"setext ends its lines": "a\nb\n---\n¦c",
	} {
		split, err := splitLines(strings.ReplaceAll(marked, "¦", ""))
		if err != nil {
			t.Fatal(err)
		}
		var got, want []string
		for b := range (&blockReader{lines: split}).blocks {
			got = append(got, split.extract(b.span))
		}
		for part := range strings.SplitSeq(marked, "¦") {
			want = append(want, strings.TrimRight(part, "\n"))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestHoldsSaysWhyNot(t *testing.T) {
	const source = "# My title\r\nCafé  au lait\r\n"
	for _, c := range [][4]string{
		{"markdown@1", "h/My%20title", "title\r\nCafé", ""},
		{"markdown@1", "h/My%20title", "title\nCafé", `end in \n`},
		{"markdown@1", "h/My title", "Café", `write "My title" as "My%20title"`},
		{"markdown@1", "h/a:b", "Café", "%3A"},
		{"markdown@1", "h" + strings.Repeat("/a", 256), "Café", "256 segments"},
		{"text@1", "l/2", "lait\n", "line break"},
		{"text@1", "l/2", "café", "is not in"},
		{"text@1", "l/2", "Cafe\u0301", "is not in"},
		{"text@1", "l/2", "é au", "is not in"},
		{"text@1", "l/2", "  ", "blank"},
		{"text@1", "l/2", "Caf\xc3", "not UTF-8"},
		{"text@1", "l/3", "a", "ends at line 2"},
		{"json@1", "p", "a", "not JSON"},
		{"text@2", "l/2", "a", "the parser"},
	} {
		if err := Holds(c[0], c[1], "text/markdown", []byte(source), []byte(c[2])); (err == nil) != (c[3] == "") || err != nil && !strings.Contains(err.Error(), c[3]) {
			t.Errorf("%q: got %v", c, err)
		}
	}
}

func TestLimits(t *testing.T) {
	for source, want := range map[string]string{strings.Repeat("a", maxSourceBytes+1): "16 MiB", strings.Repeat("a\n", maxParts+1): "million lines"} {
		if err := Holds("text@1", "l/1", "", []byte(source), []byte("a")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzHolds(f *testing.F) {
	f.Add("---\na\n---\n# A\n- b\n\n  c\n--- ---\nx\n---\n\n```\n", "b/0/A:0-2", "b")
	f.Add(`{"a":[1e3,"\ud800"],"1":{}}`, "p/a/0", "1000")
	f.Add("\xff\xfea\x00\r\x00", "l/1-2", "a")
	f.Fuzz(func(t *testing.T, source, selector, quotation string) {
		for _, parser := range []string{"text@1", "json@1", "markdown@1"} {
			if Holds(parser, selector, "", []byte(source), []byte(quotation)) == nil && !strings.Contains(fragmentOf(parser, "", source, selector), quotation) {
				t.Errorf("%s accepts a quotation that is not there", parser)
			}
		}
		// Blocks take each line that is not blank exactly once.
		split, _ := splitLines(source)
		reader, end := &blockReader{lines: split}, 0
		for b := range reader.blocks {
			if b.from != reader.until(end, isNotBlank) || b.to <= b.from || b.to > split.count() {
				t.Fatalf("block %v after line %d", b.span, end)
			}
			end = b.to
		}
	})
}

func BenchmarkMarkdown(b *testing.B) {
	for name, unit := range map[string]string{"notes": "# Title\n\nSome words of prose,\nin two lines.\n\n- a\n- b\n\n", "open tables": "--- ---\n# a\n", "headings": "# a\n"} {
		source := []byte(strings.Repeat(unit, 1<<20/len(unit)))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(source)))
			for b.Loop() {
				if _, err := parseMarkdown(source, ""); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
