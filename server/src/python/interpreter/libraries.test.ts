import { resolve } from "node:path";
import { expect, test } from "vitest";
import { readDocument } from "../../documents/read-document";
import { Sites } from "../../sites/sites";
import { BUILTIN_TYPES, STDLIB } from "../stdlib";
import { loadTreeSitter, StatementParser } from "../syntax/parser";
import { SourceFiles } from "../syntax/source-files";
import { functions } from "../values/native";
import { textOf } from "../values/text";
import { labelOf, NONE, objectOf, unknown } from "../values/value";
import { Interpreter } from ".";

// A library of mail, in place of PySpark. It shows that the interpreter needs no more than the interface.

class Outbox {
  sent = [];
  sender = "nobody";
}

class Letter {
  kind = "native";
  typeName = "Letter";
  label = "letter";
  tracked = true;

  constructor(readonly body) {}

  callMethod(name, call) {
    if (name === "sign") return new Letter(`${this.body} signed`);
    const outbox = call.evaluation.stateOf(Outbox);
    outbox.sent.push(`${outbox.sender}: ${this.body}`);
    return NONE;
  }

  attribute = (name) => new Letter(`${name} of ${this.body}`);
  item = (index) => new Letter(`page ${textOf(index).text} of ${this.body}`);
  merge = (values) => new Letter(values.map((value) => objectOf(value)?.body ?? labelOf(value)).join(" or "));
}

class Formula extends Letter {
  tracked = false;
  operate = (operator, operands) => new Formula(operands.map((one) => one.body ?? textOf(one).text).join(operator));
}

function prove(value) {
  value.proven ??= value.pending ? value.pending.apply(prove(value.pending.on)) : new Letter(`?${value.label}`);
  return value.proven;
}

const mail = (outbox) => ({
  packages: ["mail"],
  aliases: { "mail.core": "mail" },
  globals: { draft: "mail.letter" },
  functions: [
    functions("mail", {
      "letter(body)": (_, body) => new Letter(textOf(body).text),
      "formula(body)": (_, body) => new Formula(textOf(body).text),
      "login(name)": (_, name) => {
        outbox.sender = textOf(name).text;
        return NONE;
      },
    }),
  ],
  start: () => ({
    state: outbox,
    branchState: {
      save: () => outbox.sender,
      restore: (sender) => Object.assign(outbox, { sender }),
      merge: (senders) => Object.assign(outbox, { sender: [...new Set(senders)].join("/") }),
    },
    budget: {
      exhausted: false,
      startLoop() {
        const before = outbox.sent.length;
        return {
          limitReached: () => (outbox.sent.length - before >= 2 ? "2 letters" : undefined),
          isProductive: () => true,
        };
      },
    },
  }),
  callOnUnknown(receiver, name, call) {
    if (name === "post") return prove(receiver).callMethod(name, call);
    const pending = { on: receiver, apply: (letter) => letter.callMethod(name, call) };
    return name === "sign" ? unknown(receiver.label, { pending }) : undefined;
  },
  isWorthReaching: (source) => source.includes("post"),
  onFinish: (_, kept) => void outbox.sent.push(...kept.flatMap((value) => (value.body === "kept" ? "unsent" : []))),
});

async function sentBy(code, first = {}) {
  const outbox = new Outbox();
  const files = new SourceFiles(new StatementParser(await loadTreeSitter()));
  const inputs = { isStated: () => false, variable() {} };
  const host = { inputs, sites: new Sites(), roots: [], open() {}, readText() {}, noteComment() {}, report() {} };
  const document = readDocument(resolve("/workspace/job.py"), { text: `import mail\n${code}\n` });
  new Interpreter(files, BUILTIN_TYPES, [first, STDLIB, mail(outbox)]).interpret(document, host);
  return outbox.sent;
}

test.each([
  ["a function, under an alias", 'from mail.core import letter as l\nl(body="hi".upper()).post()', ["nobody: HI"]],
  ["a global", 'draft("hi").post()', ["nobody: hi"]],
  ["attributes and items", 'draft("hi").copy[2].post()', ["nobody: page 2 of copy of hi"]],
  ["an operator, on either side", '(1 + mail.formula("x") * 2).post()', ["nobody: 1+x*2"]],
  ["a merge of objects", 'x = draft("a") if flag else draft("b")\nx.post()', ["nobody: a or b"]],
  [
    "state that each branch starts from and that is then merged",
    'if flag:\n  mail.login("ann")\n  draft("a").post()\nelse:\n  draft("b").post()\ndraft("c").post()',
    ["ann: a", "nobody: b", "ann/nobody: c"],
  ],
  [
    "both branches on a symbolic object",
    'if mail.formula("x"):\n  draft("a").post()\nelse:\n  draft("b").post()',
    ["nobody: a", "nobody: b"],
  ],
  [
    "an unknown value that proves to be its object",
    "def f(x):\n  y = x.sign()\n  y.post()\n  x.copy.post()",
    ["nobody: ?x signed", "nobody: copy of ?x"],
  ],
  ["a tracked item of an open list", 'all = [draft("a"), *more]\nall[0].post()', ["nobody: a"]],
  ["its limit on a loop", "for i in range(9):\n  draft(i).post()", ["nobody: 0", "nobody: 1", "nobody: ${i…}"]],
  ["skipped code that it cares about", 'if False:\n  draft("a").post()\nif False:\n  draft("b").fax()', ["nobody: a"]],
  ["the end of the evaluation", 'x = draft("kept")', ["unsent"]],
])("a library gets %s", async (_, code, sent) => {
  expect(await sentBy(code)).toEqual(sent);
});

test("an earlier library answers first, and passes what it does not know", async () => {
  const first = { callOnUnknown: ({ label }) => (label === "x" ? NONE : undefined) };
  expect(await sentBy("x.post()\ny.post()", first)).toEqual(["nobody: ?y"]);
});
