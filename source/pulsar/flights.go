package pulsar

import (
	"github.com/apache/pulsar-client-go/pulsar"

	"github.com/tocsin/tocsin/source"
)

// maxRemembered bounds the notes on messages that never come again, as when another
// replica gets them. Forgetting one can only repeat a message.
const maxRemembered = 1 << 16

// An entry is what the broker stores and redelivers: a message or a whole batch.
type entry struct {
	ledger, number int64
	partition      int32
}

// A place names a message, whichever consumer receives it.
type place struct {
	entry
	index int32
}

func placeOf(id pulsar.MessageID) place {
	return place{entry{id.LedgerID(), id.EntryID(), id.PartitionIdx()}, id.BatchIdx()}
}

// flights are the messages that have been handed out and that the broker still holds.
// They keep a change of consumer from handing any out twice.
type flights struct {
	handles  uint64
	byHandle map[uint64]pulsar.MessageID
	// batches has the settled members of each batch that is not yet settled as a whole.
	batches map[entry][]int32
	// due has what an earlier consumer handed out: the handle, or zero once it is settled.
	due map[place]uint64
}

func (f *flights) reset() {
	f.byHandle, f.batches, f.due = map[uint64]pulsar.MessageID{}, map[entry][]int32{}, map[place]uint64{}
}

// expectAgain is for when the broker takes back all that the consumer held.
func (f *flights) expectAgain() {
	if len(f.due) > maxRemembered {
		clear(f.due)
	}
	for e, members := range f.batches {
		for _, index := range members {
			f.due[place{e, index}] = 0
		}
	}
	clear(f.batches)
	for handle, id := range f.byHandle {
		f.due[placeOf(id)] = handle
	}
}

// abandon gives up on the outcomes that have yet to come, so that their messages are handed out again.
func (f *flights) abandon() {
	for _, id := range f.byHandle {
		delete(f.due, placeOf(id))
	}
	clear(f.byHandle)
}

// arrive returns a new message's handle. For one that was handed out before it returns
// zero, and whether that is settled and so needs only to be acknowledged.
func (f *flights) arrive(id pulsar.MessageID) (handle uint64, settled bool) {
	if len(f.due) > 0 {
		at := placeOf(id)
		if earlier, ok := f.due[at]; ok {
			if delete(f.due, at); earlier == 0 {
				f.noteSettled(id)
			} else {
				f.byHandle[earlier] = id
			}
			return 0, earlier == 0
		}
	}
	f.handles++
	f.byHandle[f.handles] = id
	return f.handles, false
}

// sort returns the messages that the present consumer must report. The outcomes of
// those that have yet to come again are kept until they do.
func (f *flights) sort(done []source.Result) (settled, unsettled []pulsar.MessageID) {
	settled = make([]pulsar.MessageID, 0, len(done))
	for _, r := range done {
		switch id, ok := f.byHandle[r.Handle]; {
		case !ok:
		case len(f.due) > 0 && f.due[placeOf(id)] == r.Handle:
			delete(f.byHandle, r.Handle)
			if f.due[placeOf(id)] = 0; r.Err != nil {
				delete(f.due, placeOf(id))
			}
		case r.Err == nil:
			settled = append(settled, id)
		default:
			unsettled = append(unsettled, id)
		}
	}
	return settled, unsettled
}

// land forgets the messages whose outcomes the consumer has reported.
func (f *flights) land(done []source.Result) {
	for _, r := range done {
		if id, ok := f.byHandle[r.Handle]; ok && r.Err == nil {
			f.noteSettled(id)
		}
		delete(f.byHandle, r.Handle)
	}
}

func (f *flights) noteSettled(id pulsar.MessageID) {
	if id.BatchSize() <= 1 {
		return
	}
	if len(f.batches) > maxRemembered {
		clear(f.batches)
	}
	at := placeOf(id)
	f.batches[at.entry] = append(f.batches[at.entry], at.index)
	if len(f.batches[at.entry]) >= int(id.BatchSize()) {
		delete(f.batches, at.entry)
	}
}
