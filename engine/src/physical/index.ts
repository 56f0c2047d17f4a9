export { type Selection, type SideSize, selectJoin } from "./join-selection";
export { type Choice, canBuild, isShuffled, type Strategy } from "./join-strategies";
