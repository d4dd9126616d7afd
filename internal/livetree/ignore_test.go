package livetree

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestIgnoreRules(t *testing.T) {
	for _, tc := range []struct {
		name, patterns  string
		synced, ignored []string
	}{
		{"built-in names", "",
			[]string{".gitignore", "#", "#a", "a.swpx", "workspace.json", "b/.obsidian/app.json"},
			[]string{".git/config", "a/.git", "a/node_modules/x", ".venv/x", "__pycache__/x", ".DS_Store", "Thumbs.db",
				".a.swp", "a.swo", "a.swx", "a~", ".#a", "#a#", ".obsidian/workspace.json", "b/.obsidian/workspace-mobile.json"}},
		{"a built-in can be re-included, except .git", "!node_modules\n!.git\n",
			[]string{"node_modules/x"}, []string{"node_modules/.DS_Store", ".git/config"}},
		{"the ignore file cannot ignore itself", "*\n", nil, []string{"a"}},
		{"UTF-8 mark, CRLF and comments", "\ufeffa\r\n#b\r\n\r\nc", []string{"#b"}, []string{"a", "c"}},
		{"UTF-16", "\xff\xfea\x00\r\x00\n\x00", []string{"b"}, []string{"a"}},
		{"a decomposed pattern", decomposed + "\n", nil, []string{composed}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			tree := newTree(t, files{ignoreFile: tc.patterns})
			whileAbsent := scan(t, tree, ScanOptions{})
			for _, path := range slices.Concat(tc.synced, tc.ignored) {
				put(t, tree, files{path: "x"})
				if _, hidden := whileAbsent.Hides(path); hidden != slices.Contains(tc.ignored, path) {
					t.Errorf("Hides(%q) = %v while it is absent", path, hidden)
				}
			}
			result := scan(t, tree, ScanOptions{})
			expectSynced(t, result, append(tc.synced, ignoreFile)...)
			for _, path := range tc.ignored {
				if reason, _ := result.Hides(path); reason != Ignored {
					t.Errorf("Hides(%q) = %q", path, reason)
				}
			}
		})
	}
}

func TestIgnoredFolderIsOneSkip(t *testing.T) {
	tree := newTree(t, files{"node_modules/a/b": "", "node_modules/c": ""})
	expectSkipped(t, scan(t, tree, ScanOptions{}), Skip{"node_modules", Ignored})
}

func TestUnusableIgnoreFileSkipsItsFolder(t *testing.T) {
	tree := newTree(t, files{"a/" + ignoreFile: linkTo + "../rules", "a/secret": "", "rules": "secret"})
	result := scan(t, tree, ScanOptions{})
	expectSynced(t, result, "rules")
	expectSkipped(t, result, Skip{"a", "its .cofferignore cannot be used (a symbolic link)"})
}

func TestPatternsMeanWhatTheyMeanToGit(t *testing.T) {
	content := files{}
	for _, folder := range []string{"", "a/", "a/a/", "a/a/b/", "a/x/b/", "build/", "docs/", "docs/build/", "sub/", "sub/docs/"} {
		for _, name := range []string{"n.md", "k.log", "1.txt", "b.txt", "-", "]", "#h", "!e", "s p"} {
			content[folder+name] = ""
		}
	}
	content["sub/build"] = ""
	tree := newTree(t, content)
	paths := slices.Sorted(maps.Keys(content))
	git := newGit(t, tree)
	for _, patterns := range []string{
		"*.log", "*.log\n!docs/k.log", "build", "build/", "/build", "/n.md", "docs/*.md", "docs/*", "docs/build/", "*/n.md",
		"**/build", "**/a/b", "a/**/b", "a/**", "a/**/", "a/**/*.md", "**", "**/", "**/**/n.md", "**.md", "docs/**.md",
		"docs/**\n!docs/n.md", "docs/\n!docs/n.md", "*\n!*/\n!*.md", "/*\n!/docs", "*.log\n!docs", "*.log\n!docs/",
		"?.txt", "[0-9].txt", "[!0-9].txt", "[^b].txt", "[[:digit:]].txt", "[[:punct:]]", "[]]", "[a-]", "[-a]", "[", `n.md\`,
		`\#h`, "#h", `\!e`, "n.md  ", `s\ p`, `n.md\ `, " n.md", "/", "!", "a//b",
	} {
		for _, home := range []string{"", "sub/"} {
			rules := files{"": "1.txt", "sub/": "!1.txt"}
			rules[home] += "\n" + patterns
			for folder, text := range rules {
				put(t, tree, files{folder + ignoreFile: text, folder + ".gitignore": text})
			}
			ignored := strings.Split(git(strings.Join(paths, "\x00"), "check-ignore", "--stdin", "-z"), "\x00")
			result := scan(t, tree, ScanOptions{})
			synced := versions(result.Root)
			for _, path := range paths {
				if want := slices.Contains(ignored, path); synced[path].Exists() == want || result.ignores(path) != want {
					t.Errorf("%q in %q: git ignores %q = %v", patterns, home, path, want)
					break
				}
			}
		}
	}
}
