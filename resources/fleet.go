package resources

import "github.com/coffer-sync/coffer/scope"

// Fleet sorts resources into the rows from which a machine's slice is worked out.
func Fleet(all []Resource) (fleet scope.Fleet) {
	for _, r := range all {
		switch r.Kind {
		case Agent:
			config := r.Config.Agent()
			fleet.Agents = append(fleet.Agents, scope.Agent{Row: r.Row(), FollowsSkills: config.FollowAllSkills, SkillExclusions: config.SkillExclusions})
		case MCPServer:
			fleet.Servers = append(fleet.Servers, r.Row())
		case Skill:
			fleet.Skills = append(fleet.Skills, r.Row())
		case Channel:
			fleet.Channels = append(fleet.Channels, r.Row())
		}
	}
	return fleet
}
