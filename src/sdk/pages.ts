/** Every item of a list, fetching each page when it is reached. */
export async function* allItems<Item>(
  readPage: (after: string | undefined) => Promise<{ items: Item[]; next: string | null }>,
): AsyncGenerator<Item> {
  let after: string | undefined;
  do {
    const page = await readPage(after);
    yield* page.items;
    after = page.next ?? undefined;
  } while (after !== undefined);
}
