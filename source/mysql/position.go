package mysql

import (
	"encoding/json"
	"fmt"

	"github.com/tocsin/tocsin/source"
)

const positionVersion = 1

// A position is a place from which reading can resume. It is stored as JSON, and
// nothing that it points to changes once it has been marked.
type position struct {
	Version int `json:"version"`
	// Log is the end of a transaction in the binary log.
	Log logPlace `json:"log,omitzero"`
	// Unread names the tables whose snapshot is still due.
	Unread []string `json:"unread,omitempty"`
	// Prepared has the changes of the XA transactions before Log that are undecided there, by XID.
	Prepared map[string][]preparedChange `json:"prepared,omitempty"`
	// PreparedAt has the places of those whose changes are too many for that.
	PreparedAt map[string]logEntry `json:"prepared_at,omitempty"`
	// Poll has a place for each table that has been polled.
	Poll map[string]pollPlace `json:"poll,omitempty"`
}

// A logPlace is a set of GTIDs, or a file and an offset on a server that has no GTIDs.
type logPlace struct {
	Flavor string `json:"flavor"`
	GTIDs  string `json:"gtids,omitempty"`
	// Server identifies the server whose File it is.
	Server string `json:"server,omitempty"`
	File   string `json:"file,omitempty"`
	Offset uint32 `json:"offset,omitempty"`
}

func (p logPlace) byGTID() bool { return p.File == "" }

func (p logPlace) String() string {
	if p.byGTID() {
		return fmt.Sprintf("GTIDs %q", p.GTIDs)
	}
	return fmt.Sprintf("%s:%d", p.File, p.Offset)
}

func (p position) encode() ([]byte, error) {
	p.Version = positionVersion
	return json.Marshal(p)
}

// decodePosition returns the zero position if nothing has been saved.
func decodePosition(data []byte) (position, error) {
	var p position
	if len(data) == 0 {
		return p, nil
	}
	if err := json.Unmarshal(data, &p); err != nil {
		return p, source.Fatal(fmt.Errorf("mysql: the saved position is unreadable: %w", err))
	}
	if p.Version != positionVersion {
		return p, source.Fatal(fmt.Errorf("mysql: the saved position has version %d, and this release reads version %d", p.Version, positionVersion))
	}
	return p, nil
}
