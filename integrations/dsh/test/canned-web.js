// A DSH plugin that answers `web_fetch` from its config, so that the tests need no network.

export const name = "canned-web";
export const inject = ["web"];

export function apply(ctx, { pages }) {
  ctx.web.registerFetchProvider({
    id: "canned",
    available: () => true,
    fetch: async ({ url }) => ({
      url,
      statusCode: 200,
      truncated: false,
      body: { kind: "html", content: pages[url] },
    }),
  });
}
