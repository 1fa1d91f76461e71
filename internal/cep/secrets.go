package cep

import (
	"crypto/sha256"
	"maps"
	"slices"
	"strings"
)

// A statement that holds a secret is saved as a mark, the hash of its text, and
// that text with each secret's name between marks. No statement starts with one.
const mark = "\x00"

type secret struct{ name, value string }

// WithSecrets returns a copy of p whose snapshots hold the names of these values,
// which are in its statements, and not the values.
func (p *Program) WithSecrets(secrets map[string]string) *Program {
	discreet := *p
	discreet.secrets = nil
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		discreet.secrets = append(discreet.secrets, secret{name, secrets[name]})
	}
	slices.SortStableFunc(discreet.secrets, func(a, b secret) int { return len(b.value) - len(a.value) })
	return &discreet
}

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return string(sum[:])
}

// conceal returns def as it may be saved.
func (p *Program) conceal(def Definition) Definition {
	var pairs []string
	for _, s := range p.secrets {
		pairs = append(pairs, s.value, mark+s.name+mark)
	}
	hide := strings.NewReplacer(pairs...)
	def.Statements = slices.Clone(def.Statements)
	for i, st := range def.Statements {
		if hidden := hide.Replace(st.Text); hidden != st.Text {
			def.Statements[i].Text = mark + hashOf(st.Text) + hidden
		}
	}
	return def
}

// reveal undoes conceal with today's values. It reports false if one of them has
// changed or gone, which makes another statement of the one that held it.
func (p *Program) reveal(def Definition) (_ Definition, exact bool) {
	var pairs []string
	for _, s := range p.secrets {
		pairs = append(pairs, mark+s.name+mark, s.value)
	}
	fill, today := strings.NewReplacer(append(pairs, mark, "")...), map[string]string{}
	for _, st := range p.definition.Statements {
		today[hashOf(st.Text)] = st.Text
	}
	exact = true
	for i, st := range def.Statements {
		saved, concealed := strings.CutPrefix(st.Text, mark)
		if !concealed || len(saved) < sha256.Size {
			continue
		}
		hash := saved[:sha256.Size]
		text, unchanged := today[hash]
		if !unchanged {
			text = fill.Replace(saved[sha256.Size:])
		}
		def.Statements[i].Text, exact = text, exact && hashOf(text) == hash
	}
	return def, exact
}
