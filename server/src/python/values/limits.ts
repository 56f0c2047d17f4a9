/** Past each of these a value is unknown, and the evaluation goes on. docs/reading-code.md lists them. */

/** Expressions evaluated for one file. After that, no call is followed and a loop runs once. */
export const MAX_STEPS = 1_000_000;

export const MAX_CALL_DEPTH = 48;
/** How often a function may be inside itself. The second is for calls under a condition that cannot be told. */
export const MAX_RECURSION = 24;
export const MAX_CONDITIONAL_RECURSION = 2;

/** The subclasses on which a method that nothing calls is run. */
export const MAX_SUBCLASSES = 8;

export const MAX_LOOP_ROUNDS = 20_000;
export const MAX_LOOP_STEPS = 100_000;

export const MAX_ITEMS = 100_000;
export const MAX_TEXT_LENGTH = 2_000_000;
export const MAX_INTEGER_BITS = 1_024;
/** The other forms that are kept of a string that differs from branch to branch. */
export const MAX_TEXT_FORMS = 8;
/** The guessed parts of a string that are kept apart. With more, all of it is a guess. */
export const MAX_GUESSED_PARTS = 200;
/** How deep into lists and dicts values are compared and merged. */
export const MAX_VALUE_DEPTH = 6;

/** The operands through which an unknown value is traced back to the variables that it waits on. */
export const MAX_TRACED_VALUES = 32;

/** Characters of a JSON, YAML, TOML or INI file that the code reads. */
export const MAX_SETTINGS_LENGTH = 200_000;

/** Modules and notebooks that one file may bring in, and how deep they may nest. */
export const MAX_MODULES = 500;
export const MAX_IMPORT_DEPTH = 32;
/** How many folders above a file are tried as the start of an absolute import. */
export const MAX_FOLDERS_UP = 8;
/** How many folders beside a job are searched for a module that is shipped with it. */
export const MAX_SHIPPED_FOLDERS = 24;
