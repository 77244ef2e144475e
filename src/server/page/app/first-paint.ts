// Runs before the page is drawn, so that the other theme never flashes.
import { applyTheme, savedTheme } from "./theme.ts";

applyTheme(savedTheme());
