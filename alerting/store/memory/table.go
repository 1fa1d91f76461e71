package memory

import (
	"slices"
	"sort"

	"github.com/tocsin/tocsin/alerting/store"
)

// pageRecords bounds how many records a change moves, however large the table.
const pageRecords = 256

// A table is records in order of ID, cut into pages, none of which is empty.
type table struct {
	pages   [][]store.Record
	records int
	bytes   int64
}

// find returns the page and position where id is or belongs.
func (t *table) find(id store.ID) (p, i int, found bool) {
	if len(t.pages) == 0 {
		return 0, 0, false
	}
	p = sort.Search(len(t.pages)-1, func(p int) bool { return t.pages[p+1][0].ID.Compare(id) > 0 })
	i, found = slices.BinarySearchFunc(t.pages[p], id, func(r store.Record, id store.ID) int { return r.ID.Compare(id) })
	return p, i, found
}

// findAfter returns the page and position that follow id.
func (t *table) findAfter(id store.ID) (p, i int) {
	p, i, found := t.find(id)
	if found {
		i++
	}
	return p, i
}

func (t *table) get(id store.ID) []byte {
	if p, i, found := t.find(id); found {
		return t.pages[p][i].Data
	}
	return nil
}

func (t *table) put(r store.Record) {
	t.bytes += int64(len(r.Data))
	p, i, found := t.find(r.ID)
	if found {
		t.bytes -= int64(len(t.pages[p][i].Data))
		t.pages[p][i] = r
		return
	}
	t.records++
	if len(t.pages) == 0 || p == len(t.pages)-1 && i == pageRecords {
		t.pages = append(t.pages, []store.Record{r})
		return
	}
	page := slices.Insert(t.pages[p], i, r)
	t.pages[p] = page
	if half := len(page) / 2; len(page) > pageRecords {
		t.pages[p] = slices.Clone(page[:half])
		t.pages = slices.Insert(t.pages, p+1, slices.Clone(page[half:]))
	}
}

func (t *table) delete(id store.ID) {
	if p, i, found := t.find(id); found {
		t.cut(p, i, i+1)
	}
}

func (t *table) trim(through store.ID) {
	for len(t.pages) > 0 && t.pages[0][0].ID.Compare(through) <= 0 {
		p, end := t.findAfter(through)
		if p > 0 {
			end = len(t.pages[0])
		}
		t.cut(0, 0, end)
	}
}

// cut removes a range of page p.
func (t *table) cut(p, from, to int) {
	t.records -= to - from
	for _, r := range t.pages[p][from:to] {
		t.bytes -= int64(len(r.Data))
	}
	switch page := slices.Delete(t.pages[p], from, to); {
	case len(page) == 0 && p == 0:
		t.pages[0], t.pages = nil, t.pages[1:]
	case len(page) == 0:
		t.pages = slices.Delete(t.pages, p, p+1)
	case len(page) < cap(page)/8:
		t.pages[p] = slices.Clone(page)
	default:
		t.pages[p] = page
	}
}

func (t *table) scan(after store.ID, limit int) (records []store.Record) {
	size := 0
	for p, i := t.findAfter(after); p < len(t.pages); p, i = p+1, 0 {
		for _, r := range t.pages[p][i:] {
			if len(records) >= limit || size > store.PageBytes {
				return records
			}
			records, size = append(records, r), size+len(r.Data)
		}
	}
	return records
}
