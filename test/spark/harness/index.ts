export { SPARK_VERSIONS, type SparkVersion, sparkInstallation } from "./installation";
export type { SparkJoin, SparkJoinSide } from "./spark-join";
export { callSpark, stopSpark } from "./worker";
