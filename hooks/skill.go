package hooks

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/resources"
)

const (
	skillFile = "SKILL.md"
	// Front matter is at the top, and far shorter than this.
	maxFrontMatterBytes = 64 << 10
)

// ReadSkill reads the name and description from the SKILL.md in a folder. Both are
// optional to some agents, so a file without them is a skill named after its folder.
func ReadSkill(dir string) (resources.SkillConfig, error) {
	skill := resources.SkillConfig{Name: filepath.Base(dir)}
	path := filepath.Join(dir, skillFile)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return skill, fault.New(fault.NotFound, "%s is not a folder with a %s", dir, skillFile).WithHint("name the skill's own folder: coffer skill add DIR")
	}
	file, err := os.Open(path)
	if err != nil {
		return skill, err
	}
	defer file.Close()
	top, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFrontMatterBytes))
	lines := frontMatter(string(top))
	if name := frontMatterField(lines, "name"); name != "" {
		skill.Name = name
	}
	skill.Description = frontMatterField(lines, "description")
	return skill, err
}

func frontMatter(text string) []string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(text, " \r\n")), "\n")
	for i, line := range lines {
		if isFence := strings.TrimSpace(line) == "---"; i == 0 && !isFence {
			break
		} else if i > 0 && isFence {
			return lines[1:i]
		}
	}
	return nil
}

// frontMatterField reads one key by itself. Descriptions often hold an unquoted colon,
// which agents accept and YAML does not; such a line is taken as it stands.
func frontMatterField(lines []string, key string) string {
	for i, line := range lines {
		rest, found := strings.CutPrefix(line, key+":")
		if !found {
			continue
		}
		end := i + 1
		for end < len(lines) && (lines[end] == "" || lines[end][0] == ' ' || lines[end][0] == '\t') {
			end++
		}
		var field map[string]string
		if yaml.Unmarshal([]byte(strings.Join(lines[i:end], "\n")), &field) != nil {
			return strings.Join(strings.Fields(rest+" "+strings.Join(lines[i+1:end], " ")), " ")
		}
		return strings.TrimSpace(field[key])
	}
	return ""
}
