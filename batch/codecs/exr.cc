// OpenEXR, whose library is C++. Each part is a page, and channels other than the colours and alpha
// are its extra bands. A result in OpenEXR has its source's headers.
#include "batch/codecs/codec.h"
#include "batch/picture/stated-colours.h"

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfMultiPartOutputFile.h>
#include <ImfOutputPart.h>
#include <ImfPartType.h>
#include <ImfStdIO.h>
#include <ImfTiledOutputPart.h>
#include <ImfVersion.h>
#include <algorithm>
#include <glib/gi18n-lib.h>
#include <half.h>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Names = std::vector<std::string>;

class Output : public Imf::OStream {
public:
  explicit Output(GcWriter *writer) : Imf::OStream(""), writer(writer) {
  }
  void write(const char *data, int size) override {
    gc_writer_patch(writer, at, data, size);
    at += size;
  }
  uint64_t tellp() override {
    return at;
  }
  void seekp(uint64_t offset) override {
    at = offset;
  }

private:
  GcWriter *writer;
  uint64_t at = 0;
};

struct Encoder {
  Output output;
  std::unique_ptr<Imf::MultiPartOutputFile> file;
};

template <typename T> void destroy(gpointer object) {
  delete static_cast<T *>(object);
}

Imf::MultiPartInputFile &file_of(const GcDocument *document) {
  return *static_cast<Imf::MultiPartInputFile *>(document->state);
}

gboolean recognise(const GcDocument *document) {
  return document->size >= 4 && Imf::isImfMagic(reinterpret_cast<const char *>(document->data));
}

bool has_light(const Imf::ChannelList &channels, const std::string &name) {
  const Imf::Channel *channel = channels.findChannel(name);

  return channel && channel->type != Imf::UINT;
}

// The channels in the order of a page's bands. The picture is the unnamed layer, or else the first
// layer with colours, or else the first channel.
Names order_channels(const Imf::ChannelList &channels, GcPage *page) {
  Names all, bands;
  std::string layer;

  for (auto i = channels.begin(); i != channels.end(); ++i) {
    if (i.channel().xSampling != 1 || i.channel().ySampling != 1)
      throw std::runtime_error(_("its kind of color is not supported"));
    all.emplace_back(i.name());
  }
  for (const std::string &name : all)
    if (layer.empty() && !has_light(channels, "R") && !has_light(channels, "Y") &&
        g_str_has_suffix(name.c_str(), ".R"))
      layer = name.substr(0, name.size() - 1);

  auto first = std::find_if(all.begin(), all.end(),
                            [&](const std::string &name) { return has_light(channels, name); });

  if (has_light(channels, layer + "R") && has_light(channels, layer + "G") &&
      has_light(channels, layer + "B"))
    bands = {layer + "R", layer + "G", layer + "B"};
  else if (first != all.end())
    bands = {has_light(channels, "Y") ? "Y" : *first};
  else
    throw std::runtime_error(_("its kind of color is not supported"));
  page->model = bands.size() == 3 ? GC_RGB : GC_GREY;
  page->alpha = page->premultiplied = has_light(channels, layer + "A") && bands[0] != layer + "A";
  if (page->alpha)
    bands.push_back(layer + "A");
  page->extra_bands = static_cast<int>(all.size() - bands.size());
  for (const std::string &name : all)
    if (std::find(bands.begin(), bands.end(), name) == bands.end())
      bands.push_back(name);
  return bands;
}

const char *const place_attributes[] = {"latitude", "longitude", "altitude", nullptr};

void add_attribute(GcPage *page, const std::string &attribute, const std::string &bytes) {
  g_autofree char *name = g_strdup_printf(_("attribute \"%s\""), attribute.c_str());
  GcBlock *block = gc_page_add(page, GC_BLOCK_OTHER, name, g_bytes_new(bytes.data(), bytes.size()));

  if (g_strv_contains(place_attributes, attribute.c_str()))
    block->kind = GC_BLOCK_PLACE;
  if (attribute == "chromaticities") {
    block->kind = GC_BLOCK_COLOUR;
    block->id = GC_ID_EXR_PRIMARIES;
  }
}

void read_attributes(GcPage *page, const Imf::Header &header) {
  static const char *const layout[] = {"channels",  "compression", "dataWindow", "displayWindow",
                                       "lineOrder", "tiles",       "type",       "chunkCount",
                                       "preview",   "version",     nullptr};
  const Imf::Header plain;

  for (auto i = header.begin(); i != header.end(); ++i) {
    Imf::StdOSStream value, usual;

    if (g_strv_contains(layout, i.name()))
      continue;
    i.attribute().writeValueTo(value, Imf::EXR_VERSION);
    if (plain.find(i.name()) != plain.end())
      plain[i.name()].writeValueTo(usual, Imf::EXR_VERSION);
    if (value.str() != usual.str())
      add_attribute(page, i.name(), value.str());
  }
  if (header.dataWindow() != header.displayWindow())
    gc_page_add(page, GC_BLOCK_OTHER, _("display window"),
                g_bytes_new(&header.displayWindow(), sizeof header.displayWindow()));
  if (header.hasTileDescription() && header.tileDescription().mode != Imf::ONE_LEVEL)
    gc_page_add(page, GC_BLOCK_OTHER, _("reduced copies"), g_bytes_new(nullptr, 0));
}

void add_page(GcDocument *document, const Imf::Header &header) {
  GcPage *page = gc_document_add_page(document);
  Imath::V2i size = header.dataWindow().size() + Imath::V2i(1, 1);

  if (header.hasType() && Imf::isDeepData(header.type()))
    throw std::runtime_error(_("deep images are not supported"));

  Names bands = order_channels(header.channels(), page);

  page->width = size.x;
  page->height = size.y;
  page->kind = GC_FLOATING;
  page->bits = header.channels()[bands[0]].type == Imf::HALF ? 16 : 32;
  page->linear = TRUE;
  read_attributes(page, header);
}

gboolean open_exr(GcDocument *document, GError **error) try {
  // exrmultipart 3.4 leaves the table of chunks empty, so the library is to rebuild a bad one.
  document->state = new Imf::MultiPartInputFile(document->path, 0, true);
  document->free_state = destroy<Imf::MultiPartInputFile>;
  for (int part = 0; part < file_of(document).parts(); part++)
    add_page(document, file_of(document).header(part));
  return TRUE;
} catch (const std::exception &cause) {
  return gc_fail_to_decode(error, cause.what());
}

// Every band is four bytes wide in a page. While @halves are written they fill the first two.
Imf::FrameBuffer point_to_bands(const Imf::Header &header, const GcPage *page, bool halves) {
  GcPage unused = *page;
  Names bands = order_channels(header.channels(), &unused);
  size_t step = bands.size() * sizeof(float);
  Imf::FrameBuffer frame;

  for (size_t band = 0; band < bands.size(); band++) {
    Imf::PixelType type = header.channels()[bands[band]].type;
    guint8 *first = page->pixels + band * sizeof(float);

    if (type == Imf::HALF && halves)
      for (guint8 *sample = first; sample < gc_page_row(page, page->height); sample += step) {
        uint16_t bits = half(*reinterpret_cast<float *>(sample)).bits();

        memcpy(sample, &bits, sizeof bits);
      }
    frame.insert(bands[band],
                 Imf::Slice::Make(type == Imf::HALF && !halves ? Imf::FLOAT : type, first,
                                  header.dataWindow(), step, gc_page_row_bytes(page)));
  }
  return frame;
}

gboolean decode(GcDocument *document, GcPage *page, GError **error) try {
  Imf::InputPart part(file_of(document), page->index);

  part.setFrameBuffer(point_to_bands(part.header(), page, false));
  part.readPixels(part.header().dataWindow().min.y, part.header().dataWindow().max.y);
  return TRUE;
} catch (const std::exception &cause) {
  return file_of(document).partComplete(page->index) ? gc_fail_to_decode(error, cause.what())
                                                     : gc_fail_cut_short(error);
}

void follow_delivery(Imf::Header &header, const GcDelivery &delivery) {
  GcPage page = {};
  Names bands = order_channels(header.channels(), &page);

  for (const char *const *name = place_attributes; delivery.strip_gps && *name; name++)
    header.erase(*name);
  if (delivery.srgb)
    header.erase("chromaticities");
  for (size_t i = 0; delivery.depth && i < bands.size() - page.extra_bands; i++)
    header.channels()[bands[i]].type = Imf::FLOAT;
}

std::vector<Imf::Header> make_headers(const GcWriter *writer, const GcPage *page) {
  std::vector<Imf::Header> headers;

  if (!writer->same_codec) {
    Imf::Header &header = headers.emplace_back(page->width, page->height);

    header.setType(Imf::SCANLINEIMAGE);
    for (char name : std::string(page->model == GC_GREY ? "Y" : "RGB") + (page->alpha ? "A" : ""))
      header.channels().insert(std::string(1, name),
                               Imf::Channel(page->bits == 16 ? Imf::HALF : Imf::FLOAT));
    return headers;
  }
  for (int part = 0; part < file_of(writer->source).parts(); part++) {
    Imf::Header &header = headers.emplace_back(file_of(writer->source).header(part));

    header.erase("preview");
    header.erase("chunkCount");
    follow_delivery(header, writer->delivery);
    if (header.hasTileDescription())
      header.tileDescription().mode = Imf::ONE_LEVEL;
  }
  return headers;
}

gboolean encode(GcWriter *writer, const GcPage *page, GError **error) try {
  if (!writer->state) {
    std::vector<Imf::Header> headers = make_headers(writer, page);
    auto *encoder = new Encoder{Output(writer), nullptr};

    writer->state = encoder;
    writer->free_state = destroy<Encoder>;
    encoder->file = std::make_unique<Imf::MultiPartOutputFile>(
        encoder->output, headers.data(), static_cast<int>(headers.size()), false, 0);
  }

  Imf::MultiPartOutputFile &file = *static_cast<Encoder *>(writer->state)->file;
  const Imf::Header &header = file.header(page->index);

  if (header.hasType() && Imf::isTiled(header.type())) {
    Imf::TiledOutputPart part(file, page->index);

    part.setFrameBuffer(point_to_bands(header, page, true));
    part.writeTiles(0, part.numXTiles() - 1, 0, part.numYTiles() - 1);
  } else {
    Imf::OutputPart part(file, page->index);

    part.setFrameBuffer(point_to_bands(header, page, true));
    part.writePixels(page->height);
  }
  return TRUE;
} catch (const std::exception &cause) {
  return gc_fail_to_encode(error, cause.what());
}

// The tables of offsets are written when the file is closed.
gboolean finish(GcWriter *writer, GError **) {
  gc_writer_clear(writer);
  return TRUE;
}

} // namespace

const GcCodec gc_exr_codec = {
    .recognise = recognise, .open = open_exr, .decode = decode, .encode = encode, .finish = finish};
