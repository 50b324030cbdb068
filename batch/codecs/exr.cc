// OpenEXR, whose library is C++. Each part is a page, and channels other than the colours and alpha
// are its extra bands. A result in OpenEXR has its source's headers.
#include "batch/codecs/codec.h"
#include "batch/metadata/strip-gps.h"
#include "batch/picture/stated-colours.h"

#include <ImfAttribute.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfMultiPartOutputFile.h>
#include <ImfOutputPart.h>
#include <ImfPartType.h>
#include <ImfRgbaFile.h>
#include <ImfStdIO.h>
#include <ImfTiledInputPart.h>
#include <ImfTiledOutputPart.h>
#include <ImfVersion.h>
#include <algorithm>
#include <cmath>
#include <glib/gi18n-lib.h>
#include <half.h>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

enum { FIRST_ATTRIBUTE_ID = 100 };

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

bool has_float(const Imf::ChannelList &channels, const std::string &name) {
  const Imf::Channel *channel = channels.findChannel(name);

  return channel && channel->type != Imf::UINT;
}

bool has_luminance_and_chroma(const Imf::Header &header) {
  return header.channels().findChannel("Y") && header.channels().findChannel("RY");
}

bool is_deep(const Imf::Header &header) {
  return header.hasType() && Imf::isDeepData(header.type());
}

// The header of the picture as the library hands it over: flat, and with RGB for luminance and
// chroma.
Imf::Header as_decoded(const Imf::Header &stored) {
  Imf::Header header = stored;

  if (has_luminance_and_chroma(stored)) {
    header.channels() = Imf::ChannelList();
    for (char name : std::string(stored.channels().findChannel("A") ? "RGBA" : "RGB"))
      header.channels().insert(std::string(1, name), Imf::Channel(Imf::HALF));
  }
  if (is_deep(stored)) {
    header.setType(Imf::SCANLINEIMAGE);
    header.erase("version");
  }
  return header;
}

// The channels in the order of a page's bands. The picture is the unnamed layer, or else the first
// layer with colours, or else the first channel. Channels of whole numbers come last.
Names order_channels(const Imf::ChannelList &channels, GcPage *page) {
  Names all, bands;
  std::string layer;

  for (auto i = channels.begin(); i != channels.end(); ++i) {
    if (i.channel().xSampling != 1 || i.channel().ySampling != 1)
      throw std::runtime_error(_("its colour model is not supported"));
    all.emplace_back(i.name());
  }
  for (const std::string &name : all)
    if (layer.empty() && !has_float(channels, "R") && !has_float(channels, "Y") &&
        g_str_has_suffix(name.c_str(), ".R"))
      layer = name.substr(0, name.size() - 1);

  auto first = std::find_if(all.begin(), all.end(),
                            [&](const std::string &name) { return has_float(channels, name); });

  if (has_float(channels, layer + "R") && has_float(channels, layer + "G") &&
      has_float(channels, layer + "B"))
    bands = {layer + "R", layer + "G", layer + "B"};
  else if (first != all.end())
    bands = {has_float(channels, "Y") ? "Y" : *first};
  else
    throw std::runtime_error(_("its colour model is not supported"));
  page->model = bands.size() == 3 ? GC_RGB : GC_GREY;
  page->alpha = page->premultiplied = has_float(channels, layer + "A") && bands[0] != layer + "A";
  if (page->alpha)
    bands.push_back(layer + "A");
  page->extra_bands = static_cast<int>(all.size() - bands.size());
  std::stable_partition(all.begin(), all.end(),
                        [&](const std::string &name) { return has_float(channels, name); });
  page->label_bands = static_cast<int>(std::count_if(
      all.begin(), all.end(), [&](const std::string &name) { return !has_float(channels, name); }));
  for (const std::string &name : all)
    if (std::find(bands.begin(), bands.end(), name) == bands.end())
      bands.push_back(name);
  return bands;
}

// Calls @visit with the name, the bytes and the block id of each attribute that says more than how
// the pixels are stored.
template <typename Visit> void for_each_attribute(const Imf::Header &header, Visit visit) {
  static const char *const layout[] = {"channels",  "compression", "dataWindow", "displayWindow",
                                       "lineOrder", "tiles",       "type",       "chunkCount",
                                       "preview",   "version",     nullptr};
  const Imf::Header plain;
  guint32 id = FIRST_ATTRIBUTE_ID;

  for (auto i = header.begin(); i != header.end(); ++i, id++) {
    Imf::StdOSStream value, usual;

    if (g_strv_contains(layout, i.name()))
      continue;
    i.attribute().writeValueTo(value, Imf::EXR_VERSION);
    if (plain.find(i.name()) != plain.end())
      plain[i.name()].writeValueTo(usual, Imf::EXR_VERSION);
    if (value.str() != usual.str())
      visit(i.name(), value.str(),
            g_str_equal(i.name(), "chromaticities") ? guint32{GC_ID_EXR_PRIMARIES} : id);
  }
}

GcBlockKind kind_of(const char *name, guint32 id) {
  static const char *const texts[] = {"owner", "comments", "capDate", "utcOffset", nullptr};

  if (id == GC_ID_EXR_PRIMARIES)
    return GC_BLOCK_COLOUR;
  return gc_name_holds_gps(name)        ? GC_BLOCK_GPS
         : g_strv_contains(texts, name) ? GC_BLOCK_METADATA
                                        : GC_BLOCK_OTHER;
}

void read_attributes(GcPage *page, const Imf::Header &header) {
  for_each_attribute(header, [&](const char *attribute, const std::string &bytes, guint32 id) {
    g_autofree char *name = g_strdup_printf(_("attribute \"%s\""), attribute);

    gc_page_add(page, kind_of(attribute, id), name, g_bytes_new(bytes.data(), bytes.size()))->id =
        id;
  });
  if (header.dataWindow() != header.displayWindow())
    gc_page_add_empty(page, GC_BLOCK_OTHER, _("display window"));
  if (header.hasTileDescription() && header.tileDescription().mode != Imf::ONE_LEVEL)
    gc_page_add_empty(page, GC_BLOCK_OTHER, _("reduced copies"));
  if (is_deep(header))
    gc_page_add_empty(page, GC_BLOCK_OTHER, _("deep samples"));
}

void add_page(GcDocument *document, const Imf::Header &stored) {
  const Imf::Header header = as_decoded(stored);
  GcPage *page = gc_document_add_page(document);
  Imath::V2i size = header.dataWindow().size() + Imath::V2i(1, 1);
  Names bands = order_channels(header.channels(), page);

  page->width = size.x;
  page->height = size.y;
  page->kind = GC_FLOATING;
  page->bits = header.channels()[bands[0]].type == Imf::HALF ? 16 : 32;
  page->linear = TRUE;
  document->copyable &= !is_deep(stored);
  read_attributes(page, stored);
}

gboolean open_exr(GcDocument *document, GError **error) try {
  // exrmultipart 3.4 leaves the table of chunks empty, so the library is to rebuild a bad one.
  document->state = new Imf::MultiPartInputFile(document->path, 0, true);
  document->free_state = destroy<Imf::MultiPartInputFile>;
  document->copyable = TRUE;
  for (int part = 0; part < file_of(document).parts(); part++)
    add_page(document, file_of(document).header(part));
  return TRUE;
} catch (const std::exception &cause) {
  return gc_fail_to_decode(error, cause.what());
}

// Every band is four bytes wide in a page. With @halves, half floats fill the first two.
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

void decode_luminance_and_chroma(const GcDocument *document, const GcPage *page) {
  Imf::RgbaInputFile file(document->path, 0);
  const Imath::Box2i window = file.dataWindow();
  std::vector<Imf::Rgba> row(static_cast<size_t>(page->width));
  auto *sample = reinterpret_cast<float *>(page->pixels);

  file.setFrameBuffer(row.data() - window.min.x, 1, 0);
  for (int y = 0; y < page->height; y++) {
    file.readPixels(window.min.y + y);
    for (const Imf::Rgba &pixel : row)
      sample = std::copy_n(std::initializer_list<float>{pixel.r, pixel.g, pixel.b, pixel.a}.begin(),
                           gc_page_bands(page), sample);
  }
}

gboolean decode(GcDocument *document, GcPage *page, GError **error) try {
  if (has_luminance_and_chroma(file_of(document).header(page->index))) {
    if (page->index > 0)
      return gc_fail_unsupported(error, _("its colour model is not supported"));
    decode_luminance_and_chroma(document, page);
    return TRUE;
  }

  Imf::InputPart part(file_of(document), page->index);

  part.setFrameBuffer(point_to_bands(part.header(), page, false));
  part.readPixels(part.header().dataWindow().min.y, part.header().dataWindow().max.y);
  return TRUE;
} catch (const std::exception &cause) {
  return file_of(document).partComplete(page->index) ? gc_fail_to_decode(error, cause.what())
                                                     : gc_fail_cut_short(error);
}

// A page is the data window. The display window, which viewers show, moves and scales with the
// page.
void follow_geometry(Imf::Header &header, const GcGeometry &geometry) {
  const Imath::Box2i data = header.dataWindow(), display = header.displayWindow();

  for (int axis = 0; axis < 2; axis++) {
    const double scale = gc_geometry_scale(&geometry, axis);
    const double start = data.min[axis] + geometry.windows[axis].start - display.min[axis];
    const double side =
        data == display ? geometry.result[axis] : std::round((display.size()[axis] + 1.0) * scale);
    const auto within = [](double number) {
      return static_cast<int>(std::clamp(number, -1e9, 1e9));
    };

    header.dataWindow().min[axis] =
        within(display.min[axis] + (data == display ? 0 : std::round(start * scale)));
    header.dataWindow().max[axis] = header.dataWindow().min[axis] + geometry.result[axis] - 1;
    header.displayWindow().max[axis] = within(display.min[axis] + std::max(side, 1.0) - 1);
  }
}

// Erases from @header the attributes that @page has lost.
Imf::Header follow_blocks(const Imf::Header &stored, Imf::Header header, const GcPage *page) {
  for_each_attribute(stored, [&](const char *name, const std::string &, guint32 id) {
    if (!gc_page_find(page, id))
      header.erase(name);
  });
  header.erase("preview");
  header.erase("chunkCount");
  return header;
}

void widen_colours(Imf::Header &header) {
  GcPage page = {};
  Names bands = order_channels(header.channels(), &page);

  for (size_t i = 0; i < bands.size() - page.extra_bands; i++)
    header.channels()[bands[i]].type = Imf::FLOAT;
}

const GcPage *planned_page(const GcWriter *writer, int part) {
  return static_cast<const GcPage *>(writer->planned->pdata[part]);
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
    const Imf::Header &stored = file_of(writer->source).header(part);
    Imf::Header &header =
        headers.emplace_back(follow_blocks(stored, as_decoded(stored), planned_page(writer, part)));

    follow_geometry(header, planned_page(writer, part)->geometry);
    if (part > 0)
      header.displayWindow() = headers[0].displayWindow();
    if (writer->output.depth)
      widen_colours(header);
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

gboolean copy(GcWriter *writer, GError **error) try {
  Imf::MultiPartInputFile source(writer->source->path, 0, true);
  std::vector<Imf::Header> headers;
  Output output(writer);

  headers.reserve(static_cast<size_t>(source.parts()));
  for (int part = 0; part < source.parts(); part++)
    headers.push_back(
        follow_blocks(source.header(part), source.header(part), planned_page(writer, part)));

  Imf::MultiPartOutputFile file(output, headers.data(), source.parts(), false, 0);

  for (int part = 0; part < source.parts(); part++)
    if (source.header(part).hasTileDescription()) {
      Imf::TiledInputPart from(source, part);

      Imf::TiledOutputPart(file, part).copyPixels(from);
    } else {
      Imf::InputPart from(source, part);

      Imf::OutputPart(file, part).copyPixels(from);
    }
  return TRUE;
} catch (const std::exception &cause) {
  return gc_fail_to_encode(error, cause.what());
}

} // namespace

const GcCodec gc_exr_codec = {.reduces = FALSE,
                              .on_card = FALSE,
                              .recognise = recognise,
                              .open = open_exr,
                              .decode = decode,
                              .decode_part = nullptr,
                              .encode = encode,
                              .encode_rows = nullptr,
                              .finish = finish,
                              .copy = copy,
                              .follow = nullptr};
