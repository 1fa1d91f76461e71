// An SMPP server on a free loopback port, which it prints. It then answers each
// line of JSON on its input with one that holds its state, until the input ends.
const readline = require('readline');
const smpp = require('smpp');

const options = JSON.parse(process.argv[1]);
const state = {Messages: [], Binds: 0, Unbinds: 0, Enquiries: 0, Answers: 0, Submits: 0, Held: 0};
const partial = new Map();
let statuses = [], held = null;

function accept(pdu) {
  const {udh, message} = pdu.short_message;
  const [reference, total, number] = udh ? udh[0].subarray(2) : [0, 1, 1];
  const key = `${pdu.destination_addr}/${udh ? reference : 'whole'}`;
  const parts = partial.get(key) ?? new Map();
  partial.set(key, parts.set(number, message));
  if (parts.size < total) return;
  partial.delete(key);
  const texts = Array.from({length: total}, (_, i) => parts.get(i + 1));
  state.Messages.push({
    From: pdu.source_addr, FromTON: pdu.source_addr_ton, To: pdu.destination_addr, ToTON: pdu.dest_addr_ton,
    Coding: pdu.data_coding, Text: texts.join(''), Parts: texts,
  });
}

const server = smpp.createServer({key: options.KeyPEM, cert: options.CertPEM}, session => {
  let bound = false;
  const reply = (pdu, status) => session.send(pdu.response({command_status: status}));
  const on = (command, handle) => session.on(command, pdu => {
    if (!held) return handle(pdu);
    state.Held = held.push(() => handle(pdu));
  });
  session.socket.setNoDelay(true);
  session.on('error', () => session.destroy());
  on('bind_transmitter', pdu => {
    if (pdu.system_id !== options.SystemID) return reply(pdu, smpp.ESME_RINVSYSID);
    if (pdu.password !== options.Password) return reply(pdu, smpp.ESME_RINVPASWD);
    bound = true;
    state.Binds++;
    reply(pdu, 0);
  });
  on('submit_sm', pdu => {
    state.Submits++;
    const status = bound ? statuses.shift() ?? 0 : smpp.ESME_RINVBNDSTS;
    if (status === 0) accept(pdu);
    reply(pdu, status);
  });
  on('enquire_link', pdu => { state.Enquiries++; reply(pdu, 0); });
  on('unbind', pdu => { state.Unbinds++; reply(pdu, 0); session.close(); });
});

const each = act => [...server.sessions].forEach(act);
const commands = {
  state() {},
  answer(list) { statuses = list ?? []; },
  stall() { held = []; },
  resume() { const all = held ?? []; held = null; state.Held = 0; all.reverse().forEach(run => run()); },
  drop() { each(session => session.destroy()); },
  unbind() { each(session => session.unbind(() => state.Answers++)); },
  enquire() { each(session => session.enquire_link(() => state.Answers++)); },
};

server.listen(0, '127.0.0.1', () => {
  console.log(server.address().port);
  readline.createInterface({input: process.stdin}).on('close', () => process.exit()).on('line', line => {
    const {Name, Statuses} = JSON.parse(line);
    commands[Name](Statuses);
    console.log(JSON.stringify({...state, Sessions: server.sessions.length}));
  });
});
