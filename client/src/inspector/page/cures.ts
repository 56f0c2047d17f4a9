import { formatCount, type InspectedFix } from "@joinlens/server/protocol";
import { type Child, element, sentence } from "./dom";

type OnApply = (cure: InspectedFix) => void;

function meter(name: string, rows: number, most: number, kind: string): Child {
  const bar = element("i", kind);
  bar.style.width = `${(rows / most) * 100}%`;
  return [element("span", "", name), element("span", "track", bar), element("span", "value", formatCount(rows))];
}

function card(cure: InspectedFix, isBest: boolean, most: number, onApply: OnApply): HTMLElement {
  const { key, before, after, tried, changesResult } = cure;
  const tags = [isBest && "Best", tried && "What if", changesResult && "Changes the result"];
  const apply = element(
    "button",
    {
      className: isBest ? "primary" : "secondary",
      ariaLabel: `Apply: ${key}`,
      // By the second click of a double-click, another cure's button may stand here.
      onclick: ({ detail }) => detail <= 1 && onApply(cure),
    },
    "Apply",
  );
  const compared = before !== undefined && after !== undefined && formatCount(before) !== formatCount(after);
  return element(
    "li",
    tried ? "cure tried" : "cure",
    element("h3", "", sentence(cure.title)),
    element("p", "outcome", sentence(cure.outcome)),
    cure.caveat && element("p", "caveat", sentence(cure.caveat)),
    compared &&
      element(
        "div",
        { className: "meters", title: "Rows of the largest task" },
        meter("now", before, most, "hot"),
        meter("after", after, most, "ordinary"),
      ),
    element(
      "footer",
      "",
      apply,
      tags.map((tag) => tag && element("span", "tag", tag)),
    ),
  );
}

export function cures(all: readonly InspectedFix[], onApply: OnApply): Child {
  const best = all[0]?.tried || all[0]?.changesResult ? undefined : all[0];
  const triedFirst = all.toSorted((a, b) => Number(b.tried) - Number(a.tried));
  const most = Math.max(...all.flatMap(({ before = 0, after = 0 }) => [before, after]));
  return (
    all.length > 0 && [
      element("h2", "", "Cures for the code as written"),
      element(
        "ol",
        "cures",
        triedFirst.map((cure) => card(cure, cure === best, most, onApply)),
      ),
    ]
  );
}
