import "./quiet";
import "./joins-view";
import "./set-up";
import "./main-job";
import "./typing";
import "./in-the-text";
import "./inspector";
import "./stages";
import "./runs";
import "./hostile-names";
import "./notebook";
import "./around";
import "./walkthrough";
import "./statistics";

export { run } from "../harness/runner";
