import type { ComponentChildren, VNode } from "preact";
import { type Query, withQuery } from "../address.ts";

const REMEMBERED_PAGES = 20;

interface PagerProps {
  link: string;
  query: Query;
  next: number | null;
  /** The size of a page, where every cursor is an item. In a search it isn't, so the address keeps the way back. */
  step?: number;
  children?: ComponentChildren;
}

function PageLink({ to, children }: { to: string | false; children: string }): VNode {
  return (
    <a
      class="button"
      href={to || undefined}
      aria-disabled={!to}
      onClick={({ currentTarget }) => currentTarget.closest(".card")?.scrollIntoView()}
    >
      {children}
    </a>
  );
}

/** For a list whose length is known. */
export function CountedPager({
  total,
  ...props
}: Omit<PagerProps, "next"> & { step: number; total: number }): VNode {
  const end = Number(props.query.cursor ?? 0) + props.step;
  return <Pager {...props} next={end < total ? end : null} />;
}

export function Pager({ link, query, next, step, children }: PagerProps): VNode {
  const cursor = Number(query.cursor ?? 0);
  const earlier = query.earlier?.split("-").map(Number) ?? [];
  const pageAt = (at: number, before: number[]): string =>
    withQuery(link, {
      ...query,
      cursor: at || undefined,
      earlier: (!step && before.slice(-REMEMBERED_PAGES).join("-")) || undefined,
    });
  const previous = step ? Math.max(0, cursor - step) : (earlier.at(-1) ?? 0);
  return (
    <footer>
      <span class="muted" role="status">
        {children}
      </span>
      {(cursor > 0 || next !== null) && (
        <nav class="line" aria-label="Pages">
          <PageLink to={cursor > 0 && pageAt(previous, earlier.slice(0, -1))}>Previous</PageLink>
          <PageLink to={next !== null && pageAt(next, [...earlier, cursor])}>Next</PageLink>
        </nav>
      )}
    </footer>
  );
}
