import type { ReactNode } from 'react';

import { LinkButton } from './buttons';
import { type Loaded, useKept } from './hooks';
import { Failure, Loading, Problem } from './states';

interface ListingProps<T> {
  loaded: Loaded<T>;
  /** The title of the failure, if it has never been read. */
  failure: string;
  children: (value: T) => ReactNode;
}

/** A page that is built on one read. If a later read fails the page stays, with what is typed in its forms. */
export function Listing<T>({ loaded: { value, error, reload }, failure, children }: ListingProps<T>) {
  const kept = useKept(value);
  if (kept === undefined)
    return error ? <Failure title={failure} message={error} retry={reload} /> : <Loading />;
  return (
    <>
      <Problem message={error && `This may be out of date. ${error}`}>
        <LinkButton onClick={reload}>Try again</LinkButton>
      </Problem>
      {children(kept)}
    </>
  );
}
