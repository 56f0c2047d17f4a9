import { join, resolve } from "node:path";
import { fail, launch, ROOT } from "./harness/launch";
import { shrinkPictures } from "./pictures/shrink";

// With no argument it takes the pictures of the README and the walkthrough. Given a folder, it puts there a picture
// of every surface in every theme, to be looked through after a change. A second argument picks some by name.
const [folder, filter = ""] = process.argv.slice(2);
const published = join(ROOT, "docs", "images");
launch(join(__dirname, "pictures", "index.ts"), {
  JOINLENS_PICTURES: folder ? resolve(folder) : published,
  JOINLENS_TEST_FILTER: folder ? filter : "published",
})
  .then(() => folder || shrinkPictures(published))
  .catch(fail);
