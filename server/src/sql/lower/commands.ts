import { build, type Frame } from "@joinlens/engine/analyzer";
import type { Command, Expression, Primary, Setting } from "../syntax/nodes";
import { hasHole } from "../syntax/placeholders";
import { lowerMerge } from "./joins";
import { lowerQuery } from "./queries";
import { lowerPrimary } from "./relations";
import type { Scope } from "./scope";
import { tableName } from "./tables";
import { constantText, withSettings } from "./variables";

type CommandOf<Kind extends Command["kind"]> = Command & { readonly kind: Kind };

const viewKey = (scope: Scope, name: Expression): string => tableName(scope, name).parts.join(".").toLowerCase();

function runQuery(scope: Scope, { action, query, writer }: CommandOf<"run">): Frame | undefined {
  const frame = lowerQuery(scope, query);
  const isLazy = action === "collect" && scope.source.options.host !== undefined;
  if (action !== "none" && !isLazy)
    build.action(frame, action, scope.origin({ ...query, start: scope.source.statement.start }), writer);
  return action === "collect" ? frame : undefined;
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
      defineView(
        scope,
        [...(command.global ? ["global_temp"] : []), ...tableName(scope, command.name).parts],
        command.definition,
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
      session.namespace = tableName(scope, command.name).parts.join(".");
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
