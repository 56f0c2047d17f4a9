// Uniform values that are dates, in whatever form: cutting them where a condition does, and moving them forward in time.
import { type Attribute, type Expr, mapOperands, type Stretch, someExpr, stretchKept } from "../../logical";
import { type Calendar, isDatetime, isHashedText, isInteger, type KnownValue, movedBy, type Scalar } from "../../spark";
import type { ColumnGroup } from "./cells";
import {
  type Enumeration,
  intervalOf,
  isUniform,
  lazyEnumeration,
  singleValue,
  type UniformValues,
  type Values,
  valueAt,
} from "./values";

/** Uniform values as consecutive positions. */
interface Timeline {
  readonly whole: Stretch;
  valueAt(position: number): Scalar | undefined;
  /** The values of one part. */
  within(part: Stretch): Pick<UniformValues, "interval" | "span">;
}

const worksOnDates = (expr: Expr): boolean =>
  isDatetime(expr.type) || (expr.kind === "call" && expr.name === "from_unixtime");

function timelineOf({ span, interval, type }: UniformValues, condition: Expr): Timeline | undefined {
  if (span) {
    const { calendar } = span;
    const ends = ({ first, last }: Stretch) => [first, last].map(calendar.valueAt);
    return {
      whole: span,
      valueAt: calendar.valueAt,
      within: (part) => ({ span: { calendar, ...part }, interval: interval && intervalOf(ends(part), type) }),
    };
  }
  if (!interval || !(isDatetime(type) || isInteger(type)) || !someExpr(condition, worksOnDates)) return undefined;
  return {
    whole: { first: interval.min, last: interval.max },
    valueAt: (position) => valueAt(position, type),
    within: ({ first, last }) => ({ interval: { ...interval, min: first, max: last } }),
  };
}

export interface DatePart {
  readonly share: number;
  readonly values: Values;
  readonly holds: boolean;
}

const lengthOf = ({ first, last }: Stretch): number => Math.max(0, last - first + 1);

/** The dates before, in and after the stretch that a comparison keeps. */
export function cutByDate(condition: Expr, uniform: UniformValues): DatePart[] | undefined {
  const timeline = timelineOf(uniform, condition);
  const kept = timeline && stretchKept(condition, timeline.whole, timeline.valueAt);
  if (!timeline || !kept) return undefined;
  const { whole } = timeline;
  if (lengthOf(kept) === 0) return [{ share: 1, values: uniform, holds: false }];
  const parts = [kept, { first: whole.first, last: kept.first - 1 }, { first: kept.last + 1, last: whole.last }];
  const others = lengthOf(whole) - lengthOf(kept);
  // Of monthly snapshots, a filter that keeps any keeps a whole one.
  const share = Math.max(lengthOf(kept) / lengthOf(whole), 1 / (uniform.count ?? Infinity));
  return parts
    .filter((part) => lengthOf(part) > 0)
    .map((part) => {
      const own = part === kept ? share : ((1 - share) * lengthOf(part)) / others;
      const only = lengthOf(part) === 1 ? timeline.valueAt(part.first) : undefined;
      const count = uniform.count && Math.max(1, uniform.count * own);
      const values =
        only === undefined
          ? { ...uniform, ...timeline.within(part), count, enumeration: undefined }
          : singleValue(only, uniform.count);
      return { share: own, values, holds: part === kept };
    });
}

/** Every date from the first to the last, for values that are held as text or as integers. */
export const datesIn = ({ span, excluded }: UniformValues): Enumeration | undefined =>
  span &&
  lazyEnumeration(lengthOf(span), () =>
    Array.from({ length: lengthOf(span) }, (_, step) => span.calendar.valueAt(span.first + step)).filter(
      (date) => !excluded.has(date),
    ),
  );

function movedValues(values: Values, steps: number, calendar: Calendar): Values {
  const moved = <Value extends KnownValue | undefined>(value: Value) =>
    value === undefined || isHashedText(value) ? value : movedBy(value as Scalar, steps, calendar);
  if (!isUniform(values))
    return values.value === undefined ? values : { ...values, ...singleValue(moved(values.value), values.columnCount) };
  const { span, interval, enumeration, excluded, type } = values;
  return {
    ...values,
    span: span && { ...span, first: span.first + steps, last: span.last + steps },
    interval:
      interval &&
      intervalOf(
        [interval.min, interval.max].map((end) => moved(valueAt(end, type))),
        type,
      ),
    enumeration: enumeration && lazyEnumeration(enumeration.length, () => enumeration.values()?.map(moved)),
    excluded: new Set([...excluded].map(moved)),
  };
}

export const withoutMoves = (expr: Expr): Expr =>
  expr.kind === "attribute" ? { ...expr, ahead: undefined } : mapOperands(expr, withoutMoves);

/** The group as it is once a table has moved on, or with `sign` -1 as it was measured. */
export function movedGroup(group: ColumnGroup, { id, ahead }: Attribute, sign = 1): ColumnGroup {
  const place = group.columns.indexOf(id);
  if (!ahead || place < 0) return group;
  const cells = group.cells.map(({ share, values }) => ({
    share,
    values: values.with(place, movedValues(values[place] as Values, sign * ahead.steps, ahead.calendar)),
  }));
  return { columns: group.columns, cells };
}
