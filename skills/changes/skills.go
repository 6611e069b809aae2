package changes

import (
	"context"

	"cairn/skills"
)

func (l *Log) writer() skills.Writer { return skills.Writer{Home: l.home} }

func (l *Log) addSkills(context.Context, *List) {}
