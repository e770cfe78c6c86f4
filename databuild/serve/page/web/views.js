// Every view, by its name in the address.
import { assertions } from "./assertions.js";
import { asset } from "./asset.js";
import { build } from "./build.js";
import { folders } from "./folders.js";
import { packages } from "./packages.js";
import { release } from "./release.js";
import { repository } from "./repository.js";
import { search } from "./search.js";
import { trends } from "./trends.js";

/** @type {Map<string, View<any>>} */
export const VIEWS = new Map(Object.entries({
  packages, folders, search, asset, trends, release, build, assertions, repository,
}));
