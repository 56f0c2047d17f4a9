import { phrase } from "@joinlens/engine/base";
import type { Span } from "../../documents/mapped-text";
import { spanOf } from "../../documents/mapping";
import type { PlacedCell } from "../../python/site";
import type { Block, Expression, FunctionDefinition, Node, Statement } from "../../python/syntax/nodes";
import { descendantsOf } from "../../python/syntax/walk";
import { inSameUnit, type Site } from "../../sites/sites";
import { refuse } from "../context";
import { bindersIn, globalBinders } from "./bindings";
import { unwrapped } from "./chain";

/** A statement with the cell in which its offsets count. */
interface Placed {
  readonly cell: PlacedCell;
  readonly statement: Statement;
}

/** Where a setting can be made: beside a statement, on the session of that name. */
export interface Setup extends Placed {
  readonly side: "before" | "after";
  readonly session: string;
  /** The statement that makes the session, unless the platform gives it. */
  readonly creation?: Statement;
}

/** One block on the way down to a call. */
interface Level {
  readonly block: readonly Placed[];
  /** The index of the statement that holds the call. */
  readonly index: number;
  /** The statement whose block it is, and the function or class that it belongs to. */
  readonly parent: Statement | undefined;
  readonly owner: Statement | undefined;
}

const SESSION_NAME = /^(self\.)?_*(spark|SPARK|\w*spark_?[sS]ession|\w*SPARK_SESSION)$/;
const SESSION_MEMBER = /^(table|read|readStream|sql|conf|createDataFrame|range|catalog|sparkContext|udf)$/;
const FRAME_MEMBER = /^(join|crossJoin|select|selectExpr|where|withColumn|groupBy|alias|write|writeTo|sparkSession)$/;

const textOf = ({ code }: PlacedCell, { start, end }: Node): string => code.text.slice(start, end);
const isDefinition = ({ kind }: Node): boolean => kind === "function" || kind === "class";
const placedIn = (cell: PlacedCell, block: Block): Placed[] => block.map((statement) => ({ cell, statement }));

function blocksOf(statement: Statement): Block[] {
  if (statement.kind === "match") return statement.cases.map(({ body }) => body);
  if (statement.kind === "try")
    return [statement.body, ...statement.handlers.map(({ body }) => body), statement.otherwise, statement.cleanup];
  return "body" in statement ? [statement.body, "otherwise" in statement ? statement.otherwise : []] : [];
}

/** The blocks around a call, outermost first. The cells of a notebook are one block. */
function levelsTo(call: Span, cells: readonly PlacedCell[]): Level[] {
  const holds = ({ cell, statement }: Placed): boolean => {
    const span = spanOf(cell.code, statement.start, statement.end);
    return span !== undefined && inSameUnit(span, call) && span.start <= call.start && call.start < span.end;
  };
  const levels: Level[] = [];
  let block = cells.flatMap((cell) => placedIn(cell, cell.statements));
  let [parent, owner]: (Statement | undefined)[] = [];
  for (let index = block.findIndex(holds); index >= 0; index = block.findIndex(holds)) {
    levels.push({ block, index, parent, owner });
    const { cell, statement } = block[index] as Placed;
    [parent, owner] = [statement, isDefinition(statement) ? statement : owner];
    block =
      blocksOf(statement)
        .map((inner) => placedIn(cell, inner))
        .find((inner) => inner.some(holds)) ?? [];
  }
  return levels;
}

/** A function that takes DataFrames or returns something is a transform, whose callers do not expect it to change their session. */
function isTransform({ parameters, body }: FunctionDefinition): boolean {
  const isParameter = (node: Node): boolean =>
    node.kind === "name" && node.id !== "self" && parameters.some(({ name }) => name === node.id);
  return descendantsOf(body, (node) => !isDefinition(node)).some(
    (node) =>
      node.kind === "yield" ||
      (node.kind === "return" && node.value !== undefined && !/^(constant|string|dict)$/.test(node.value.kind)) ||
      (node.kind === "attribute" && FRAME_MEMBER.test(node.name.id) && isParameter(node.object)),
  );
}

/** Whether assigning the value to the name starts a session, as opposed to looking one up. */
function startsSession(cell: PlacedCell, name: string, written: Expression): boolean {
  const value = unwrapped(written);
  if (value.kind === "attribute") return value.name.id === "spark_session";
  if (value.kind !== "call") return false;
  const { callee } = value;
  const called = textOf(cell, callee.kind === "attribute" ? callee.name : callee);
  const chain = textOf(cell, callee);
  if (called === "create") return /\b(Spark|Databricks)Session\b/.test(chain);
  if (called === "getOrCreate")
    return SESSION_NAME.test(name) ? !/^\w*Context\b/.test(chain) : /\bbuilder\b/i.test(chain);
  // A class with Spark in its name is more likely a wrapper than a session.
  const isFactory =
    /^[a-z_]|^SparkSession$/.test(called) &&
    /spark|session/i.test(called) &&
    !/active|context|conf|builder/i.test(called);
  return isFactory && SESSION_NAME.test(name);
}

/** The name that a statement gives to a session which it starts, whichever of its branches runs. */
function sessionStartedBy({ cell, statement }: Placed): string | undefined {
  if (statement.kind === "if") {
    const [one, other] = blocksOf(statement).map((block) =>
      placedIn(cell, block).map(sessionStartedBy).findLast(Boolean),
    );
    return one === other ? one : undefined;
  }
  if (statement.kind !== "assign" || !statement.value) return undefined;
  const [target] = statement.targets as [Expression];
  const names = (target.kind === "tuple" ? target.items : [target]).map((item) => textOf(cell, item));
  const name = names.length === 1 ? names[0] : names.find((one) => SESSION_NAME.test(one));
  return name && /^[\w.]+$/.test(name) && startsSession(cell, name, statement.value) ? name : undefined;
}

/** Moves a setup down past the settings that the block already makes on its session, so that they stay together. */
function withOtherSettings(setup: Setup, following: readonly Placed[]): Setup {
  const last = following.findLast(
    ({ cell, statement }) =>
      statement.kind === "expression" && textOf(cell, statement).startsWith(`${setup.session}.conf.set(`),
  );
  return last ? { ...setup, ...last, side: "after" } : setup;
}

function startedIn(earlier: readonly Placed[]): Setup | undefined {
  const index = earlier.findLastIndex(sessionStartedBy);
  const start = earlier[index];
  if (!start) return undefined;
  const session = sessionStartedBy(start) as string;
  return withOtherSettings({ ...start, side: "after", session, creation: start.statement }, earlier.slice(index));
}

/** The statements that run before the level's own. All of them run before a function that nothing here calls. */
const earlierAt = ({ block, index }: Level): readonly Placed[] =>
  isDefinition((block[index] as Placed).statement) ? block : block.slice(0, index);

function startedAt(level: Level): Setup | undefined {
  const { block, index, parent, owner } = level;
  if (owner && (owner.kind !== "function" || isTransform(owner))) return undefined;
  const { cell } = block[index] as Placed;
  const started = startedIn(earlierAt(level));
  if (started || parent?.kind !== "with") return started;
  const item = parent.items.find(({ target, value }) => target && startsSession(cell, textOf(cell, target), value));
  if (!item?.target) return undefined;
  const setup: Setup = {
    ...(block[0] as Placed),
    side: "before",
    session: textOf(cell, item.target),
    creation: parent,
  };
  return withOtherSettings(setup, block.slice(0, index));
}

/** `self.spark = …` in the constructor of the class that a method belongs to. */
function startedByClass({ block, owner }: Level): Setup | undefined {
  const found = block.find(({ statement }) => statement.kind === "function" && statement.name.id === "__init__");
  if (owner?.kind !== "class" || !found) return undefined;
  return startedIn(placedIn(found.cell, (found.statement as FunctionDefinition).body));
}

/** The session that a simple statement reads a member of, which shows that it exists by then. */
function sessionReadBy({ cell, statement }: Placed): string | undefined {
  if (blocksOf(statement).length > 0) return undefined;
  const runsAtOnce = ({ kind }: Node): boolean => kind !== "lambda" && kind !== "conditional";
  return descendantsOf([statement], runsAtOnce)
    .flatMap((node) =>
      node.kind === "attribute" && node.object.kind === "name" && SESSION_MEMBER.test(node.name.id)
        ? textOf(cell, node.object)
        : [],
    )
    .find((name) => SESSION_NAME.test(name));
}

/** A session that the platform or an import gives is set up above its first use at the top of the file. */
function givenAt(levels: readonly Level[], cells: readonly PlacedCell[]): Setup | undefined {
  const loop = levels.findIndex(({ parent }) => parent?.kind === "for" || parent?.kind === "while");
  const top = levels.slice(0, loop < 0 ? undefined : loop).filter(({ owner }) => !owner);
  for (const level of top) {
    const earlier = earlierAt(level);
    const upToCall = level.block.slice(0, earlier.length + 1);
    const isLive = (placed: Placed, index: number): boolean => {
      const session = sessionReadBy(placed);
      const later = earlier.slice(index).map(({ statement }) => statement);
      return session !== undefined && bindersIn(later, session).length === 0;
    };
    const index = upToCall.findIndex(isLive);
    const first = upToCall[index];
    if (first)
      return withOtherSettings(
        { ...first, side: "before", session: sessionReadBy(first) as string },
        earlier.slice(index),
      );
  }
  // Only functions use it. It is there when they are called, unless the file makes it in a way that was not recognised.
  const last = top.at(-1);
  const call = last?.block[last.index];
  if (!call || isDefinition(call.statement)) return undefined;
  const nodes = descendantsOf(cells.flatMap(({ statements }) => statements));
  const isPassed = descendantsOf([call.statement]).some((node) => node.kind === "name" && node.id === "spark");
  const isGlobal =
    nodes.some((node) => node.kind === "name" && node.id === "spark") && bindersIn(nodes, "spark").length === 0;
  const isGiven = globalBinders(cells, "spark").length === 0 && (isPassed || isGlobal);
  return isGiven ? { ...call, side: "before", session: "spark" } : undefined;
}

/** Searches from the call outwards, through the functions that led to it, as far as they are in its file. */
function setupFor({ span, calls }: Site, cells: readonly PlacedCell[]): Setup | undefined {
  const frames = [span, ...calls.toReversed()];
  for (const frame of frames) {
    const levels = frame.unit.path === span.unit.path ? levelsTo(frame, cells) : [];
    const inFunction = levels.at(-1)?.owner;
    // The top of a module whose function another file calls is not where that file sets up its session.
    const isOutermost = frame === frames.at(-1) || !inFunction;
    const own = levels.filter(({ owner }) => isOutermost || owner === inFunction);
    const found =
      own.map(startedAt).findLast(Boolean) ??
      levels.map(startedByClass).findLast(Boolean) ??
      (isOutermost ? givenAt(levels, cells) : undefined);
    if (found) return found;
  }
  return undefined;
}

/** The place where the session of all these runs of one call is set up, in the call's own file. */
export function sessionSetup(runs: readonly Site[], cells: readonly PlacedCell[]): Setup {
  if (cells.some(({ code }) => code.text.includes(".newSession(")))
    refuse(phrase`This file has several sessions, and each has its own settings.`);
  const setups = runs.map(
    (run) => setupFor(run, cells) ?? refuse(phrase`No code of this file sets the session up on the way to the join.`),
  );
  const [first] = setups.toSorted(
    (a, b) => cells.indexOf(a.cell) - cells.indexOf(b.cell) || a.statement.start - b.statement.start,
  ) as [Setup];
  if (setups.some(({ creation, session }) => creation !== first.creation || session !== first.session))
    refuse(phrase`The join runs under sessions that are set up in several places.`);
  return first;
}
