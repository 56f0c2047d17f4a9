/** The package's own entry would bundle Brotli and two more decoders. */
declare module "hyparquet-compressors/src/lz4.js" {
  export { decompressLz4Raw } from "hyparquet-compressors";
}
