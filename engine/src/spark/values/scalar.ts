/**
 * One value. Integers of every width are `bigint`, and float and double are `number`. The rest are text:
 * a decimal at its full scale, `2024-01-31`, `2024-01-31 10:00:00[.ffffff]` in UTC, and binary in hex.
 */
export type Scalar = null | boolean | bigint | number | string;
