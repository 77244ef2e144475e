import { render } from "preact";
import { takeTokenFromAddress } from "./api/token.ts";
import { App } from "./app.tsx";

takeTokenFromAddress();
addEventListener("hashchange", takeTokenFromAddress);

addEventListener("keydown", (event) => {
  const search = document.querySelector<HTMLElement>("[type=search]");
  if (event.key !== "/" || !search || (event.target as Element).matches("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
});

render(<App />, document.body.appendChild(document.createElement("div")));
