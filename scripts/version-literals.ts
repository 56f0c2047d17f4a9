const PROFILE = "engine/src/spark/profile.ts";

const COMMENT = /^\s*(?:\/\/|\/?\*)/;

/** Each finds a way for code to depend on a version without asking its profile. */
const PATTERNS = [
  /\bSpark \d+\.\d/,
  /\bPROFILES\["/,
  /(?:[vV]ersion\w*(?: \?\?|:| =)|\bsince:|\bcase) ["'`][3-9]\.\d+["'`]/,
  /[=!<>]=* ["'`][3-9]\.\d+["'`]|["'`][3-9]\.\d+["'`] [=!<>]/,
  /\b(?:profile|PROFILE|contents)\.version(?: [=!]==| [<>]|\.\w+\()/,
  /(?:[=!]==| [<>]=?) (?:\w+\.)*\w*(?:profile|PROFILE|contents)\.version\b/,
];

/** The lines of one source file that name or compare a version of Spark. `file` is from the repository's root. */
export function versionLiterals(file: string, source: string): string[] {
  if (file === PROFILE) return [];
  return source
    .split("\n")
    .flatMap((line, index) =>
      !COMMENT.test(line) && PATTERNS.some((pattern) => pattern.test(line))
        ? `${file}:${index + 1}: name this difference between versions in ${PROFILE}`
        : [],
    );
}
