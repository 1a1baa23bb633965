// The address holds the step and the search, as in #50 or #50&search=sofa.

// Browsers ignore or refuse changes of address that come faster than this.
const ADDRESS_PAUSE_MS = 350;

const addressOf = (step, words) => `#${step}${words ? `&${new URLSearchParams({ search: words })}` : ""}`;

function readAddress() {
  const step = Number.parseInt(location.hash.slice(1), 10) || 0;
  return { step, words: new URLSearchParams(location.hash.slice(1)).get("search") ?? "" };
}

let wantedAddress, addressPause;

// Stepping replaces the address, so that Back undoes a link and not one step of many.
function writeAddress(address) {
  wantedAddress = address;
  if (addressPause || address === location.hash) return;
  history.replaceState(null, "", address);
  addressPause = setTimeout(() => {
    addressPause = null;
    if (location.hash === address) writeAddress(wantedAddress);
  }, ADDRESS_PAUSE_MS);
}

