const NAME = String.raw`[\p{L}_][\p{L}\p{N}_.]*`;
const COMMENT = new RegExp(String.raw`^\s*keeps[-_ ]?rows[\s:]+(${NAME}(?:\s*,\s*${NAME})*)`, "iu");

/** The functions that `keeps-rows f, lib.g` names, in what follows `joinlens:`. A reason may come after them. */
export const keptRowsIn = (comment: string): string[] | undefined => COMMENT.exec(comment)?.[1]?.split(/\s*,\s*/);

/** Either name may lack the start of the other, since code imports a function in many ways. */
export const namesFunction = (listed: string, called: string): boolean =>
  `.${called}`.endsWith(`.${listed}`) || `.${listed}`.endsWith(`.${called}`);
