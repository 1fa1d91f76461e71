package config

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
)

// changesSince names the parts in which j differs from an earlier job, as attributes for a log.
func (j *Job) changesSince(earlier *Job) []slog.Attr {
	changes := map[string][]string{}
	note := func(p part, how string) {
		if p.kind == settingPart || p.kind == statementsPart {
			changes["also_changed"] = append(changes["also_changed"], p.name)
		} else {
			changes[p.kind+"s_"+how] = append(changes[p.kind+"s_"+how], p.name)
		}
	}
	for p, settings := range j.parts {
		if before, had := earlier.parts[p]; !had {
			note(p, "added")
		} else if before != settings {
			note(p, "changed")
		}
	}
	for p := range earlier.parts {
		if _, has := j.parts[p]; !has {
			note(p, "removed")
		}
	}
	var attrs []slog.Attr
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		attrs = append(attrs, slog.String(key, shortList(slices.Sorted(slices.Values(changes[key])))))
	}
	return attrs
}

func (j *Job) isSameAs(other *Job) bool {
	return j.whole == other.whole && maps.Equal(j.parts, other.parts)
}

// mostListed keeps the log of a job with a thousand rules short.
const mostListed = 10

func shortList(names []string) string {
	if len(names) <= mostListed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:mostListed], ", "), len(names)-mostListed)
}
