import { build, type Frame } from "@joinlens/engine/analyzer";
import { hasHole } from "@joinlens/engine/base";
import { GLOBAL_TEMP, namespaceAfter } from "@joinlens/engine/catalog";
import type { WriteTarget } from "@joinlens/engine/logical";
import type { Command, Expression, Primary, Setting, Target } from "../syntax/nodes";
import { withHoles } from "../syntax/placeholders";
import { lowerMerge } from "./joins";
import { lowerQuery } from "./queries";
import { lowerPrimary } from "./relations";
import type { Scope } from "./scope";
import { tableName } from "./tables";
import { constantText, withSettings } from "./variables";

type CommandOf<Kind extends Command["kind"]> = Command & { readonly kind: Kind };

const viewKey = (scope: Scope, name: Expression): string => tableName(scope, name).parts.join(".").toLowerCase();

function targetOf(scope: Scope, target: Target): WriteTarget {
  const { parts, assumption } = tableName(scope, target.name);
  const [first = "", second] = parts;
  // As in delta.`/lake/orders`.
  const path = parts.length <= 2 ? parts.find((part) => part.includes("/")) : undefined;
  if (path !== undefined)
    return {
      ...target,
      name: path,
      access: "path",
      format: path === first ? target.format : first.toLowerCase(),
      assumption,
    };
  const own = second && first.toUpperCase() === "LIVE" ? parts.slice(1) : parts;
  const location = target.location && withSettings(scope, withHoles(target.location));
  return { ...target, name: own.join("."), access: "catalog", location, assumption };
}

function runQuery(scope: Scope, { action, query, writer, target }: CommandOf<"run">): Frame | undefined {
  const frame = lowerQuery(scope, query);
  const { context, options, statement } = scope.source;
  const isLazy = action === "collect" && options.host !== undefined;
  if (action === "none" || isLazy) return action === "collect" ? frame : undefined;
  const origin = scope.origin({ ...query, start: statement.start });
  const { model } = context.project;
  if (action === "write") build.write(frame, target && targetOf(scope, target), origin, writer);
  else if (action === "collect" && model && !options.unsent) build.writeModel(frame, model, origin);
  else build.action(frame, action, origin);
  return action === "collect" ? frame : undefined;
}

function createView(scope: Scope, { name, global, shared, definition }: CommandOf<"view">): void {
  const { parts } = tableName(scope, name);
  const frame = defineView(scope, global ? [GLOBAL_TEMP, ...parts] : parts, definition);
  if (global) build.createGlobalView(frame, parts, scope.origin(name));
  if (shared) scope.session.written.note(targetOf(scope, { name, mode: shared }), frame, scope.origin(name));
}

function defineView(scope: Scope, name: readonly string[], definition: Primary): Frame {
  const frame = lowerPrimary(scope, definition);
  build.createView(frame, name);
  scope.session.sqlViews.add(frame);
  return frame;
}

/** Every later read of a cached table must meet the same plan, so the table becomes a view of itself. */
function cache(scope: Scope, { name, lazy, definition }: CommandOf<"cache">): void {
  const { parts } = tableName(scope, name);
  const origin = scope.origin(name);
  const existing = definition ? undefined : scope.session.views.get(viewKey(scope, name));
  const table = { kind: "table", name, streaming: false, model: false, start: name.start, end: name.end } as const;
  const frame = existing ?? defineView(scope, parts, definition ?? { ...table, kind: "primary", source: table });
  build.cache(frame, origin);
  if (!lazy) build.action(frame, "collect", origin);
}

function set(scope: Scope, setting: Setting): void {
  const value = withSettings(scope, setting.value.text);
  const origin = scope.origin(setting.key, setting);
  scope.session.set({ key: setting.key.text, value: hasHole(value) ? undefined : value, phase: "runtime", origin });
}

function reset({ session }: Scope, key: string | undefined): void {
  const keys = key
    ? [key]
    : session.state.settings.filter(({ phase }) => phase === "runtime").map((setting) => setting.key);
  for (const each of keys) session.unset(each);
}

function declare(scope: Scope, { widget, name, value }: CommandOf<"variable">): void {
  const { widgets, variables } = scope.session.declared;
  if (value?.kind === "subquery") lowerQuery(scope, value.query);
  (widget ? widgets : variables).set(name.toLowerCase(), value && constantText(scope, value));
}

/** Returns the result of a plain query. */
export function runCommand(scope: Scope, command: Command): Frame | undefined {
  const { session } = scope;
  switch (command.kind) {
    case "run":
      return runQuery(scope, command);
    case "merge":
      lowerMerge(scope, command);
      break;
    case "view":
      createView(scope, command);
      break;
    case "table":
      session.written.note(
        targetOf(scope, command.target),
        undefined,
        scope.origin(command.target.name),
        command.writer,
      );
      break;
    case "drop-view":
      session.views.delete(viewKey(scope, command.name));
      break;
    case "cache":
      cache(scope, command);
      break;
    case "uncache": {
      const view = session.views.get(viewKey(scope, command.name));
      if (view) build.uncache(view);
      break;
    }
    case "clear-cache":
      session.state = { ...session.state, caches: new Map() };
      break;
    case "use":
      session.namespace = namespaceAfter(session.namespace, tableName(scope, command.name).parts.join("."), command.of);
      break;
    case "set":
      set(scope, command);
      break;
    case "reset":
      reset(scope, command.key);
      break;
    case "variable":
      declare(scope, command);
      break;
  }
  return undefined;
}
