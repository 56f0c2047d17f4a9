/** PySpark's limits, beside the interpreter's own. docs/reading-code.md lists them. */

/** Joins and queries built for one file. After that, no call is followed and a loop runs once. */
export const MAX_JOINS = 10_000;

/** Spark calls, and joins among them, that one loop may make. */
export const MAX_LOOP_CALLS = 5_000;
export const MAX_LOOP_JOINS = 250;

export const MAX_COLUMN_DEPTH = 400;
export const MAX_COLUMN_SIZE = 50_000;
